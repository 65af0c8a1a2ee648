"""The passages and documents that are listed with an answer."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.urls import reverse
from django.utils.safestring import SafeString

from chat.models import Citation, Notice
from chat.text.markdown import with_code_blocks
from chat.text.rendering import render
from knowledge.access import readable_extractions
from knowledge.models import Chunk, Extraction
from knowledge.queries.successors import successor_of
from knowledge.text.diffs import Piece, pieces_between
from knowledge.text.layout import page_at
from ragsite.accounts.identity import Reader

MAX_NEAREST_DOCUMENTS = 3


@dataclass(frozen=True)
class Source:
    extraction: Extraction
    url: str
    page: int | None = None
    number: int = 0
    quote: str = ""
    staleness: str = ""  # A `Notice.Kind`.
    position: str = ""
    difference: list[Piece] = field(default_factory=list)  # From the quote to what stands in its place now.
    links: dict[str, str] = field(default_factory=dict)  # The answer's addresses that it has, with their URLs or "".
    code_blocks: list[tuple[int, int, str]] = field(default_factory=list)

    @property
    def is_withdrawn(self) -> bool:
        return self.extraction.version.document.withdrawn_at is not None

    @property
    def is_replaced(self) -> bool:
        live = self.extraction.version.document.live_extraction
        return live is None or live.version_id != self.extraction.version_id

    @property
    def quote_html(self) -> SafeString:
        return render(with_code_blocks(self.quote, self.code_blocks))

    def links_from(self, site_url: str) -> dict[str, str]:
        return {address: site_url + url if url.startswith("/") else url for address, url in self.links.items()}


@dataclass(frozen=True)
class CitedVersion:
    """All of an answer's citations of one version, which is listed once."""

    first: Source
    others: list[Source]

    @property
    def pages(self) -> list[int]:
        return sorted({each.page for each in (self.first, *self.others) if each.page})

    @property
    def position(self) -> str:
        return self.first.position if all(each.position == self.first.position for each in self.others) else ""


def cited_versions(citations: Iterable[Source]) -> list[CitedVersion]:
    groups = defaultdict[int, list[Source]](list)
    for source in citations:
        groups[source.extraction.pk].append(source)
    return [CitedVersion(first, others) for first, *others in groups.values()]


def cited_source(reader: Reader, citation: Citation, extraction: Extraction, links: dict[str, str]) -> Source:
    staleness = getattr(citation, "staleness", "")
    return Source(
        extraction,
        citation.get_absolute_url(),
        page_at(extraction.page_starts, citation.start),
        citation.number,
        citation.quote,
        staleness,
        citation.position,
        [] if citation.is_closest else _difference(reader, citation.quote, staleness, extraction),
        links,
        citation.code_blocks,
    )


def nearest_documents(chunks: Iterable[Chunk], cited: Iterable[Source]) -> list[Source]:
    """Return the first documents of these chunks that are neither cited nor withdrawn."""
    listed = {source.extraction.version.document_id for source in cited}
    extractions = {chunk.extraction.version.document_id: chunk.extraction for chunk in chunks}
    others = [Source(each, reverse("document", args=[pk])) for pk, each in extractions.items() if pk not in listed]
    return [source for source in others if not source.is_withdrawn][:MAX_NEAREST_DOCUMENTS]


def _difference(reader: Reader, quote: str, staleness: str, extraction: Extraction) -> list[Piece]:
    if staleness not in (Notice.Kind.CHANGED, Notice.Kind.SUPERSEDED):
        return [Piece("removed", quote)] if staleness else []
    document = extraction.version.document
    current = document.superseded_by_id if staleness == Notice.Kind.SUPERSEDED else document.pk
    live = readable_extractions(reader).filter(live_for__in=[current]).values_list("pk", flat=True).first()
    return pieces_between(quote, successor_of(quote, live) if live else "")
