"""Explain in one sentence why a document was not used for a question."""

from collections.abc import Sequence

from django.template.defaultfilters import date as format_date
from django.utils import timezone
from django.utils.translation import gettext

from chat.answering.request import AnswerRequest
from knowledge import access
from knowledge.models import Document, Status
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.scope import chunks_in
from knowledge.retrieval.search import Trace


def why_not_used(document: Document, request: AnswerRequest, sources: Sequence[Passage], trace: Trace) -> str:
    if not access.citable_documents(request.reader).filter(pk=document.pk).exists():
        if access.readable_collections(request.reader).filter(pk=document.collection_id).exists():
            return gettext("No access: it is narrowed to others.")
        return gettext("No access: they may not read the collection {name}.").format(name=document.collection)
    if document.withdrawn_at:
        date = format_date(document.withdrawn_at)
        return gettext("Withdrawn: it has been out of search since {date}.").format(date=date)
    if document.superseded_by and (document.superseded_from or timezone.localdate().max) <= timezone.localdate():
        date = format_date(document.superseded_from)
        return gettext("Superseded: “{title}” replaced it on {date}.").format(title=document.superseded_by, date=date)
    if document.is_archive:
        return gettext("Not indexed: an archive has no passages; ask about one of its files.")
    if document.live_extraction_id is None:
        newest = document.newest_extraction
        if newest and newest.status == Status.FAILED:
            return gettext("Not indexed: {error}").format(error=newest.error)
        return gettext("Not indexed: it is still being read.")
    if not chunks_in(request.scope, request.reader).filter(extraction=document.live_extraction_id).exists():
        return gettext("Filtered out: it is outside the chosen collection.")
    count = len(sources)
    for rank, source in enumerate(sources, 1):
        if source.document_id == document.pk:
            return gettext("It was used: its best passage is source {rank} of {count}.").format(rank=rank, count=count)
    for rank, candidate in enumerate(trace.candidates, 1):
        if candidate.document_id == document.pk:
            if candidate.chunk_id in trace.repeats:
                return gettext("Ranked number {rank}, but dropped as a repeat of a better passage.").format(rank=rank)
            message = gettext("Ranked number {rank}: only the best {count} passages go to the writer.")
            return message.format(rank=rank, count=count)
    message = gettext("Not ranked: none of its passages is among the {count} nearest by meaning or keywords.")
    return message.format(count=len(trace.candidates))
