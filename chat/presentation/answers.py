"""Answers as their reader sees them, in the page, the socket, the API and the terminal alike."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from uuid import UUID

from django.db.models import Count, Prefetch, QuerySet
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from chat import access
from chat.models import Answer, AnswerSource, Citation, Conversation, Feedback, Verdict
from chat.models.answers import QUOTING
from chat.presentation.charts import Drawing, draw
from chat.presentation.links import LinkResolver
from chat.presentation.sources import CitedVersion, Source, cited_source, cited_versions, nearest_documents
from chat.queries.staleness import with_outdated, with_staleness
from chat.text.addresses import Links
from chat.text.drafts import Chart, Check
from chat.text.markdown import as_plain_text, escape_outside_code
from chat.text.rendering import render, with_tail
from knowledge.models import Chunk, Extraction
from ragsite.accounts.identity import Reader
from ragsite.errors import NotFound


@dataclass(frozen=True)
class ShownAnswer:
    """An answer for one reader. Use `answer` for its id, turn and status; the other fields are empty if hidden."""

    answer: Answer
    is_hidden: bool = False
    text: str = ""
    notice: str = ""
    citations: list[Source] = field(default_factory=list)
    nearest: list[Source] = field(default_factory=list)  # The uncited documents, while none is cited or it is unsure.
    closest: Source | None = None
    checks: list[Check] = field(default_factory=list)
    feedback: Feedback | None = None
    verdict: Verdict | None = None  # The latest.
    correction: Verdict | None = None  # The latest with a correction that stands.
    # These two hold even where the reader may not read the verdict.
    review_result: str = ""  # The latest `Verdict.Result`.
    is_correction_withheld: bool = False
    chunks: dict[int, Chunk] = field(default_factory=dict)  # By the id of their `AnswerSource`.
    stance: str = ""
    confidence: float | None = None
    is_unsure: bool = False

    @property
    def html(self) -> SafeString:
        buttons = {source.number: (source.url, source.extraction.title) for source in self.citations}
        # A tick on a quote would say nothing, and would be read as "this answers you".
        checks = [check for check in self.checks if not (check.is_confirmed and (self.is_quoted or self.is_unsure))]
        html = render(self.text, buttons, self.links_from(""), checks, bool(self.stance))
        return with_tail(html) if self.answer.is_running and self.text else html

    @property
    def correction_html(self) -> SafeString:
        return render(escape_outside_code(self.correction.correction if self.correction else ""))

    @property
    def is_quoted(self) -> bool:
        return self.answer.writer == QUOTING

    @property
    def warning(self) -> str:
        """Return what to say ahead of the answer."""
        warning = gettext("I am not sure that this answers your question. It is the closest that I found.")
        return warning if self.is_unsure else ""

    @property
    def confirmed(self) -> int:
        return sum(check.is_confirmed for check in self.checks)

    @property
    def doubts(self) -> list[tuple[str, str]]:
        """Return each unconfirmed sentence with the reason."""
        return [(self.sentence_of(check), check.reason) for check in self.checks if not check.is_confirmed]

    @property
    def cited_versions(self) -> list[CitedVersion]:
        return cited_versions(self.citations)

    @property
    def other_documents(self) -> list[Source]:
        """Return the nearest documents, but for the one whose closest passage is shown."""
        shown = self.closest.extraction.pk if self.closest else None
        return [source for source in self.nearest if source.extraction.pk != shown]

    @property
    def awaits_review(self) -> bool:
        """Return whether the asker has flagged it, and no verdict has been given since."""
        return bool(self.feedback and self.feedback.reason and self.answer.review.is_open)

    @property
    def review_label(self) -> str:
        return str(Verdict.Result(self.review_result).label) if self.review_result else ""

    @property
    def ending(self) -> str:
        """Return why the answer is unfinished. A failed one has the cause in its notice."""
        endings: dict[str, str] = {
            Answer.Status.STOPPED: gettext("Stopped."),
            Answer.Status.INTERRUPTED: gettext("The server stopped before this answer was finished."),
        }
        return endings.get(self.answer.status, "")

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

    @property
    def grid_id(self) -> UUID | None:
        return None if self.is_hidden else self.answer.grid_id

    @property
    def chart(self) -> Drawing | None:
        return draw(Chart(*self.answer.chart)) if self.answer.chart and not self.is_hidden else None

    def sentence_of(self, check: Check) -> str:
        return as_plain_text(self.text, check.start, check.end)

    def links_from(self, site_url: str) -> Links:
        return {source.number: source.links_from(site_url) for source in self.citations}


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
        cited = _cited(answer.citations.order_by("number") if chunks else (), chunks)
        return _shown(reader, answer, chunks, cited, LinkResolver(reader, cited))
    return show_answer(reader, answer_id)


def show_inspected(reader: Reader, answer_id: UUID) -> ShownAnswer:
    """Return the answer for its asker or a reviewer, or raise NotFound."""
    for shown in _show(reader, Answer.objects.filter(pk=answer_id), access.inspectable_answers(reader)):
        if not shown.is_hidden:
            return shown
    raise NotFound(gettext("There is no such answer."))


def show_shared(reader: Reader, conversation: Conversation) -> list[ShownAnswer]:
    """Return the shared answers that this reader may see, without the asker's feedback or any uncited document."""
    permitted = access.shared_answers_for(reader, conversation)
    listed = _show(reader, permitted.order_by("created_at"), permitted, access.shareable_verdicts(reader))
    return [replace(shown, feedback=None, nearest=[], chunks={}) for shown in listed if not shown.is_hidden]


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
    given, readable = defaultdict[UUID, list[Verdict]](list), set[int]()
    if reviewed := [each.pk for each in loaded if each.pk in visible and hasattr(each, "review")]:
        verdicts = access.quotable_verdicts(reader) if verdicts is None else verdicts
        for verdict in with_outdated(Verdict.objects.filter(review__in=reviewed)):
            given[verdict.review_id].append(verdict)
        readable = set(verdicts.filter(review__in=reviewed).values_list("pk", flat=True)) if given else readable
    chunks = {each.pk: {source.pk: source.chunk for source in each.sources.all()} for each in loaded}
    cited = {each.pk: _cited(each.citations.all(), chunks[each.pk]) for each in loaded if each.pk in visible}
    links = LinkResolver(reader, chain.from_iterable(cited.values()))
    return [
        _with_review(_shown(reader, each, chunks[each.pk], cited[each.pk], links), given[each.pk], readable)
        if each.pk in visible
        else ShownAnswer(each, is_hidden=True)
        for each in loaded
    ]


def _cited(citations: Iterable[Citation], chunks: dict[int, Chunk]) -> list[tuple[Citation, Extraction]]:
    # While an answer streams, a citation may be stored after its sources were read.
    return [(each, chunks[each.source_id].extraction) for each in citations if each.source_id in chunks]


def _with_review(shown: ShownAnswer, given: list[Verdict], readable: set[int]) -> ShownAnswer:
    verdicts = [each for each in given if each.pk in readable]
    standing = [each for each in given if each.standing_correction]
    return replace(
        shown,
        feedback=getattr(shown.answer, "feedback", None),
        verdict=next(reversed(verdicts), None),
        correction=next((each for each in reversed(verdicts) if each.standing_correction), None),
        review_result=given[-1].result if given else "",
        is_correction_withheld=bool(standing) and standing[-1].pk not in readable,
    )


def _shown(
    reader: Reader,
    answer: Answer,
    chunks: dict[int, Chunk],
    citations: Iterable[tuple[Citation, Extraction]],
    links: LinkResolver,
) -> ShownAnswer:
    cited: dict[int, Source] = {}
    closest = None
    for citation, extraction in citations:
        source = cited_source(reader, citation, extraction, links.urls_of(citation, extraction))
        if citation.is_closest:
            closest = source
        else:
            cited[citation.number] = source
    return ShownAnswer(
        answer,
        text=answer.text,
        notice=answer.notice,
        citations=list(cited.values()),
        nearest=nearest_documents(chunks.values(), cited.values()) if answer.is_unsure or not cited else [],
        closest=closest,
        checks=[Check(**check) for check in answer.checks],
        chunks=chunks,
        stance=answer.stance if cited else "",
        confidence=answer.confidence,
        is_unsure=answer.is_unsure and bool(cited),
    )


def _date(text: str | None) -> datetime.date | None:
    return datetime.date.fromisoformat(text) if text else None
