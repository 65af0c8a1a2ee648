"""Why a document was not used for a question, in one sentence."""

from collections.abc import Sequence

from django.utils import timezone

from chat.answering.inquiry import Inquiry
from knowledge import access
from knowledge.models import Document, Status
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.scope import chunks_in
from knowledge.retrieval.search import Trace


def why_not_used(document: Document, inquiry: Inquiry, sources: Sequence[Passage], trace: Trace) -> str:
    if not access.citable_documents(inquiry.reader).filter(pk=document.pk).exists():
        is_narrowed = access.readable_collections(inquiry.reader).filter(pk=document.collection_id).exists()
        cause = "it is narrowed to others" if is_narrowed else f"they may not read the collection {document.collection}"
        return f"No access: {cause}."
    if document.withdrawn_at:
        return f"Withdrawn: it has been out of search since {document.withdrawn_at:%-d %b %Y}."
    if document.superseded_by and (document.superseded_from or timezone.localdate().max) <= timezone.localdate():
        return f"Superseded: “{document.superseded_by}” replaced it on {document.superseded_from:%-d %b %Y}."
    if document.is_archive:
        return "Not indexed: an archive has no passages; ask about one of its files."
    if document.live_extraction_id is None:
        newest = document.newest_extraction
        return (
            f"Not indexed: {newest.error if newest and newest.status == Status.FAILED else 'it is still being read.'}"
        )
    if not chunks_in(inquiry.scope, inquiry.reader).filter(extraction=document.live_extraction_id).exists():
        return "Filtered out: it is outside the chosen collection."
    if used := [rank for rank, source in enumerate(sources, 1) if source.document_id == document.pk]:
        return f"It was used: its best passage is source {used[0]} of {len(sources)}."
    for rank, candidate in enumerate(trace.candidates, 1):
        if candidate.document_id == document.pk:
            if candidate.chunk_id in trace.repeats:
                return f"Ranked number {rank}, but dropped as a repeat of a better passage."
            return f"Ranked number {rank}: only the best {len(sources)} passages go to the writer."
    return f"Not ranked: none of its passages is among the {len(trace.candidates)} nearest by meaning or keywords."
