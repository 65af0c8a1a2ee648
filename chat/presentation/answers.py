"""Answers as their reader sees them, in the page, the socket, the API and the terminal alike."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db.models import Count, Prefetch, QuerySet
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext

from chat import access
from chat.models import Answer, AnswerSource, Citation, Conversation, Feedback, Notice, Verdict
from chat.queries.staleness import with_outdated, with_staleness
from chat.text import markdown
from chat.text.drafts import Check
from knowledge.access import readable_extractions
from knowledge.models import Chunk, Extraction
from knowledge.queries.successors import successor_of
from knowledge.text.diffs import Piece, pieces_between
from knowledge.text.layout import page_at
from ragsite.accounts.identity import Reader
from ragsite.errors import NotFound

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

    @property
    def is_withdrawn(self) -> bool:
        return self.extraction.version.document.withdrawn_at is not None

    @property
    def is_replaced(self) -> bool:
        live = self.extraction.version.document.live_extraction
        return live is None or live.version_id != self.extraction.version_id


@dataclass(frozen=True)
class ShownAnswer:
    """An answer for one reader. Use `answer` for its id, turn and status; the other fields are empty if hidden."""

    answer: Answer
    is_hidden: bool = False
    text: str = ""
    notice: str = ""
    html: SafeString = field(default_factory=SafeString)
    citations: list[Source] = field(default_factory=list)
    nearest: list[Source] = field(default_factory=list)  # The uncited documents, while none is cited or it is unsure.
    closest: Source | None = None
    checks: list[Check] = field(default_factory=list)
    feedback: Feedback | None = None
    verdict: Verdict | None = None  # The latest.
    correction: Verdict | None = None  # The latest with a correction that stands.
    chunks: dict[int, Chunk] = field(default_factory=dict)  # By the id of their `AnswerSource`.
    stance: str = ""
    confidence: float | None = None
    is_unsure: bool = False

    @property
    def confirmed(self) -> int:
        return sum(check.is_confirmed for check in self.checks)

    @property
    def doubts(self) -> list[tuple[str, str]]:
        """Return each unconfirmed sentence with the reason."""
        return [(self.sentence_of(check), check.reason) for check in self.checks if not check.is_confirmed]

    @property
    def stale(self) -> list[Source]:
        return [source for source in self.citations if source.staleness]

    @property
    def is_correction_outdated(self) -> bool:
        return getattr(self.correction, "is_outdated", False)

    @property
    def as_of(self) -> datetime.date | None:
        return _date(self.answer.turn.scope.get("as_of"))

    @property
    def verified_on(self) -> datetime.date | None:
        return _date(self.answer.settings.get("verified_on"))

    def sentence_of(self, check: Check) -> str:
        return markdown.as_plain_text(self.text[check.start : check.end])


def show_conversation(reader: Reader, conversation: Conversation) -> list[ShownAnswer]:
    answers = access.own_answers(reader).filter(turn__conversation=conversation).order_by("created_at")
    return _show(reader, answers, access.visible_answers(reader))


def show_answer(reader: Reader, answer_id: UUID) -> ShownAnswer:
    for shown in _show(reader, access.own_answers(reader).filter(pk=answer_id), access.visible_answers(reader)):
        return shown
    raise NotFound(gettext("There is no such answer."))


def show_streaming(reader: Reader, answer_id: UUID, earlier: ShownAnswer | None) -> ShownAnswer:
    """Do as `show_answer` in fewer queries: reuse the last frame's sources, and skip verdicts while it is running."""
    running = access.visible_answers(reader).filter(pk=answer_id, status=Answer.Status.RUNNING)
    for answer in running.annotate(source_count=Count("sources")):
        chunks = earlier.chunks if earlier else {}
        if len(chunks) < answer.source_count:  # Load only as many as the access check above covered.
            chunks = {source.pk: source.chunk for source in _sources().filter(answer=answer)[: answer.source_count]}
        answer.turn = earlier.answer.turn if earlier else answer.turn
        return _shown(reader, answer, chunks, answer.citations.order_by("number") if chunks else ())
    return show_answer(reader, answer_id)


def show_inspected(reader: Reader, answer_id: UUID) -> ShownAnswer:
    """Return the answer for its asker or a reviewer, or raise NotFound."""
    for shown in _show(reader, Answer.objects.filter(pk=answer_id), access.inspectable_answers(reader)):
        if not shown.is_hidden:
            return shown
    raise NotFound(gettext("There is no such answer."))


def show_shared(reader: Reader, conversation: Conversation) -> list[ShownAnswer]:
    """Return the shared answers that this reader may see, without the asker's feedback."""
    permitted = access.shared_answers_for(reader, conversation)
    listed = _show(reader, permitted.order_by("created_at"), permitted, access.shareable_verdicts(reader))
    return [replace(shown, feedback=None) for shown in listed if not shown.is_hidden]


def _sources() -> QuerySet[AnswerSource]:
    live = "chunk__extraction__version__document__live_extraction"
    sources = AnswerSource.objects.select_related(live).order_by("rank")
    return sources.defer("chunk__terms", *Extraction.bulky_fields("chunk__extraction", live))


def _show(
    reader: Reader, answers: QuerySet[Answer], permitted: QuerySet[Answer], verdicts: QuerySet[Verdict] | None = None
) -> list[ShownAnswer]:
    loaded = list(
        answers.select_related("turn", "feedback", "review").prefetch_related(
            Prefetch("sources", _sources()), Prefetch("citations", with_staleness(Citation.objects.order_by("number")))
        )
    )
    # Checked after loading, so that the check covers every source that was loaded.
    visible = set(permitted.filter(pk__in=[each.pk for each in loaded]).values_list("pk", flat=True))
    given = defaultdict[UUID, list[Verdict]](list)
    if reviewed := [each.pk for each in loaded if each.pk in visible and hasattr(each, "review")]:
        verdicts = access.quotable_verdicts(reader) if verdicts is None else verdicts
        for verdict in with_outdated(verdicts.filter(review__in=reviewed)):
            given[verdict.review_id].append(verdict)
    return [
        _with_review(reader, each, given[each.pk]) if each.pk in visible else ShownAnswer(each, is_hidden=True)
        for each in loaded
    ]


def _with_review(reader: Reader, answer: Answer, verdicts: list[Verdict]) -> ShownAnswer:
    chunks = {source.pk: source.chunk for source in answer.sources.all()}
    return replace(
        _shown(reader, answer, chunks, answer.citations.all()),
        feedback=getattr(answer, "feedback", None),
        verdict=next(reversed(verdicts), None),
        correction=next((each for each in reversed(verdicts) if each.standing_correction), None),
    )


def _shown(reader: Reader, answer: Answer, chunks: dict[int, Chunk], citations: Iterable[Citation]) -> ShownAnswer:
    cited: dict[int, Source] = {}
    closest = None
    for citation in citations:
        # While it streams, a citation may be stored between the query for sources and this one.
        if citation.source_id in chunks:
            source = _source(citation, chunks[citation.source_id].extraction)
            if citation.is_closest:
                closest = source
            else:
                cited[citation.number] = replace(source, difference=_difference(reader, source))
    buttons = {number: (source.url, source.extraction.title) for number, source in cited.items()}
    checks = [Check(**check) for check in answer.checks]
    texts = [*(chunk.text for chunk in chunks.values()), *(source.quote for source in cited.values())]
    html = markdown.render(answer.text, buttons, texts, checks)
    return ShownAnswer(
        answer,
        text=answer.text,
        notice=answer.notice,
        html=mark_safe(html),
        citations=list(cited.values()),
        nearest=_nearest(chunks.values(), cited.values()) if answer.is_unsure or not cited else [],
        closest=closest,
        checks=checks,
        chunks=chunks,
        stance=answer.stance if cited else "",
        confidence=answer.confidence,
        is_unsure=answer.is_unsure and bool(cited),
    )


def _nearest(chunks: Iterable[Chunk], cited: Iterable[Source]) -> list[Source]:
    listed = {source.extraction.version.document_id for source in cited}
    extractions = {chunk.extraction.version.document_id: chunk.extraction for chunk in chunks}
    others = [Source(each, reverse("document", args=[pk])) for pk, each in extractions.items() if pk not in listed]
    return [source for source in others if not source.is_withdrawn][:MAX_NEAREST_DOCUMENTS]


def _source(citation: Citation, extraction: Extraction) -> Source:
    page, staleness = page_at(extraction.page_starts, citation.start), getattr(citation, "staleness", "")
    return Source(
        extraction, citation.get_absolute_url(), page, citation.number, citation.quote, staleness, citation.position
    )


def _difference(reader: Reader, source: Source) -> list[Piece]:
    if source.staleness not in (Notice.Kind.CHANGED, Notice.Kind.SUPERSEDED):
        return [Piece("removed", source.quote)] if source.staleness else []
    document = source.extraction.version.document
    current = document.superseded_by_id if source.staleness == Notice.Kind.SUPERSEDED else document.pk
    live = readable_extractions(reader).filter(live_for__in=[current]).values_list("pk", flat=True).first()
    return pieces_between(source.quote, successor_of(source.quote, live) if live else "")


def _date(text: str | None) -> datetime.date | None:
    return datetime.date.fromisoformat(text) if text else None
