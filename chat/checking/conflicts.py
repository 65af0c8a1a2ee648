"""Find two documents that answer a question differently. The writer sees the newer; the other is appended."""

import datetime
import re
from dataclasses import dataclass, replace
from itertools import combinations

from django.template.defaultfilters import date as format_date
from django.utils.translation import gettext

from chat.actions.health import Statement
from chat.checking import facts
from chat.checking.subjects import are_separate_cases, have_other_subjects
from chat.text.drafts import Draft
from chat.writers.excerpts import Excerpt, add_excerpt, excerpts_of, rerank_scores, without_spans
from chat.writers.protocol import WriterInput
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.text.quantities import quantities_in

MIN_TERM_OVERLAP = 0.5  # The share of the shorter sentence's terms that the other must have.
MIN_SIMILARITY = 0.6  # The embedder's closeness.
MAX_RERANK_GAP = 3.0  # The reranker's logits below the best sentence.
MAX_PAIRS = 20
MAX_JUDGED_PAIRS = 3
_PAST_TENSE = re.compile(r"\b(?:was|were|until|used to|previous|former)", re.I)


@dataclass(frozen=True)
class SourceConflict:
    leading: Excerpt
    other: Excerpt
    today: datetime.date

    def without_other(self, writer_input: WriterInput) -> WriterInput:
        """Return the writer's input without the losing sentence, in every source that holds it."""
        other = self.other
        sources = [
            without_spans(each, [(other.span[0] - each.start, other.span[1] - each.start)])
            if each.extraction_id == other.passage.extraction_id
            else each
            for each in writer_input.sources
        ]
        return replace(writer_input, sources=sources, set_aside=[(other.passage.extraction_id, *other.span)])

    def append_to(self, draft: Draft) -> Draft:
        """Append the losing sentence and its date to the draft, quoting the leading one first if it is not cited."""
        start, end = self.leading.span
        if not any(c.source == self.leading.source and c.start < end and start < c.end for c in draft.citations):
            draft = draft.after(add_excerpt(Draft(), self.leading))
        date, leading = self.other.passage.own_date, self.leading.passage.own_date
        heading = gettext("The sources seem to disagree.")
        if date is None:
            which = gettext("Another, which has no date of its own, says:")
        elif date == leading:
            which = gettext("Another, of the same date, says:")
        elif date > self.today:
            which = gettext("Another, which takes effect on {date}, says:").format(date=format_date(date))
        elif leading is None:
            which = gettext("Another, dated {date}, says:").format(date=format_date(date))
        else:
            which = gettext("An older one, dated {date}, says:").format(date=format_date(date))
        return add_excerpt(draft.with_text(f"\n\n**{heading}** {which}"), self.other)


def find_conflict(writer_input: WriterInput, today: datetime.date) -> SourceConflict | None:
    if writer_input.parts:  # A comparison is meant to find differences.
        return None
    sources = enumerate(writer_input.retrieved, writer_input.whole_count)
    excerpts = [each for index, source in sources for each in excerpts_of(index, source)]
    terms = {excerpt: facts.topic_terms(excerpt.prose) for excerpt in excerpts}
    pairs = [
        (one, other)
        for one, other in combinations(excerpts, 2)
        if one.passage.document_id != other.passage.document_id
        and len(terms[one] & terms[other]) >= max(2, MIN_TERM_OVERLAP * min(len(terms[one]), len(terms[other])))
        and seem_to_conflict(one, other, writer_input.query, excerpts)
    ][:MAX_PAIRS]
    if not pairs:
        return None
    scored = [
        each for each in excerpts if each.source == writer_input.whole_count or any(each in pair for pair in pairs)
    ]
    relevance = dict(zip(scored, rerank_scores(writer_input.query, scored), strict=True))
    best = max(relevance.values())
    for pair in sorted(pairs, key=lambda pair: -relevance[pair[0]] - relevance[pair[1]])[:MAX_JUDGED_PAIRS]:
        least, most = sorted(relevance[each] for each in pair)
        is_relevant = most == best and least >= best - MAX_RERANK_GAP
        if is_relevant and are_about_one_case(*pair):
            leading, other = _by_precedence(pair, today)
            return SourceConflict(leading, other, today)
    return None


def seem_to_conflict(one: Excerpt, other: Excerpt, question: str, excerpts: list[Excerpt]) -> bool:
    """Return whether their facts differ, while their wording shows no other subject. It runs no model."""
    return (
        facts.differ(one.prose, other.prose)
        and not have_other_subjects(one, other, question, excerpts)
        and not (_rival_source_agrees(one, other, excerpts) or _rival_source_agrees(other, one, excerpts))
    )


def are_about_one_case(one: Excerpt, other: Excerpt) -> bool:
    """Return whether the models find that two excerpts are about the same thing, for the same people and place."""
    return _closeness(one, other) >= MIN_SIMILARITY and not are_separate_cases(one, other)


def statement_of(excerpt: Excerpt) -> Statement:
    return Statement(excerpt.passage.extraction_id, *excerpt.span, excerpt.prose)


def _by_precedence(pair: tuple[Excerpt, Excerpt], today: datetime.date) -> list[Excerpt]:
    """Put the newest document in effect first, and a future one last. Unless both have a date, neither is newer."""
    are_dated = all(each.passage.is_dated for each in pair)

    def precedence(excerpt: Excerpt) -> tuple[bool, int]:
        date = excerpt.passage.own_date or today
        return date > today, abs((date - today).days) * are_dated

    return sorted(pair, key=precedence)


def _rival_source_agrees(excerpt: Excerpt, rival: Excerpt, excerpts: list[Excerpt]) -> bool:
    """Return whether the rival's passage also gives the excerpt's quantities, so the rival is about something else."""
    quantities, wording = _quantities(excerpt), facts.topic_terms(excerpt.prose)
    return bool(quantities) and any(
        quantities <= _quantities(neighbour)
        and len(wording & facts.topic_terms(neighbour.prose)) > 1
        and not _PAST_TENSE.search(neighbour.prose)
        for neighbour in excerpts
        if neighbour.source == rival.source and neighbour != rival
    )


def _quantities(excerpt: Excerpt) -> set[object]:
    return {(each.value, each.unit) for each in quantities_in(excerpt.prose)}


def _closeness(one: Excerpt, other: Excerpt) -> float:
    embedder = embedder_of(active_space())
    first, second = embedder.embed_queries([one.prose, other.prose])
    return embedder.closeness(float(first @ second))
