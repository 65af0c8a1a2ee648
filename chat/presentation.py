"""Answers as their reader sees them, in the page, the socket, the API and the terminal alike."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from chat import access, markdown
from chat.models import Answer, AnswerSource, Citation
from knowledge.layout import page_at
from knowledge.models import Extraction
from ragsite.accounts.identity import Reader
from ragsite.errors import NotFound

MOST_NEAREST = 3


@dataclass(frozen=True)
class Source:
    extraction: Extraction
    url: str
    page: int | None = None
    number: int = 0
    quote: str = ""

    @property
    def is_withdrawn(self) -> bool:
        return self.extraction.version.document.withdrawn_at is not None

    @property
    def is_replaced(self) -> bool:
        live = self.extraction.version.document.live_extraction
        return live is None or live.version_id != self.extraction.version_id


@dataclass(frozen=True)
class ShownAnswer:
    """`answer` is for its id, turn and status. What it says is in the other fields, empty if hidden."""

    answer: Answer
    is_hidden: bool = False
    text: str = ""
    notice: str = ""
    html: SafeString = field(default_factory=SafeString)
    citations: list[Source] = field(default_factory=list)
    nearest: list[Source] = field(default_factory=list)  # The documents searched, while none is cited.


def show_answers(reader: Reader, answers: QuerySet[Answer]) -> list[ShownAnswer]:
    live = "chunk__extraction__version__document__live_extraction"
    sources = AnswerSource.objects.select_related(live).order_by("rank")
    sources = sources.defer("chunk__terms", *Extraction.bulky_fields("chunk__extraction", live))
    loaded = list(
        answers.select_related("turn").prefetch_related(
            Prefetch("sources", sources), Prefetch("citations", Citation.objects.order_by("number"))
        )
    )
    # Checked after loading, so that the check covers every source that was loaded.
    visible = set(
        access.visible_answers(reader).filter(pk__in=[each.pk for each in loaded]).values_list("pk", flat=True)
    )
    return [_shown(answer) if answer.pk in visible else ShownAnswer(answer, is_hidden=True) for answer in loaded]


def show_answer(reader: Reader, answer_id: UUID) -> ShownAnswer:
    for shown in show_answers(reader, access.own_answers(reader).filter(pk=answer_id)):
        return shown
    raise NotFound("There is no such answer.")


def _shown(answer: Answer) -> ShownAnswer:
    chunks = {source.pk: source.chunk for source in answer.sources.all()}
    cited: dict[int, Source] = {}
    for citation in answer.citations.all():
        # While it streams, a citation may be stored between the query for sources and this one.
        if citation.source_id in chunks:
            extraction = chunks[citation.source_id].extraction
            page = page_at(extraction.page_starts, citation.start)
            cited[citation.number] = Source(
                extraction, citation.get_absolute_url(), page, citation.number, citation.quote
            )
    buttons = {number: (source.url, source.extraction.title) for number, source in cited.items()}
    html = markdown.render(answer.text, buttons, [chunk.text for chunk in chunks.values()])
    extractions = {chunk.extraction.version.document_id: chunk.extraction for chunk in chunks.values()}
    searched = [Source(extraction, reverse("document", args=[pk])) for pk, extraction in extractions.items()]
    nearest = [] if cited else [source for source in searched if not source.is_withdrawn][:MOST_NEAREST]
    return ShownAnswer(answer, False, answer.text, answer.notice, mark_safe(html), list(cited.values()), nearest)
