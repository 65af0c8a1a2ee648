"""Compares two things that have documents or sections of their own. Each side is answered from its own sources."""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext

from chat.answering.request import AnswerRequest
from chat.answering.rewriting import rewritten
from chat.answering.run import AnswerRun
from chat.answering.strategies.summary import placed_points
from chat.answering.subjects import NAMED, Subject, section_of, subjects_named
from chat.models.answers import QUOTING, Answer
from chat.quoting.blocks import Block
from chat.quoting.clauses import ClauseReader
from chat.quoting.cutting import blocks_of
from chat.quoting.formatting import add_block
from chat.quoting.points import Point, add_cited, add_points, key_points
from chat.quoting.sentences import sentences_of
from chat.routing.examples import Intent
from chat.routing.topics import is_own, topic_of
from chat.text.drafts import Draft
from chat.text.markdown import escape, table
from knowledge.retrieval.loading import with_surroundings
from knowledge.retrieval.search import search
from knowledge.text.blocks import Kind
from knowledge.text.terms import terms_of

LENGTH_EACH, LENGTH_BESIDE_ANSWER = 950, 550  # Characters of key points for a side.
MIN_RELEVANCE = 1.0  # The reranker's logit for a section that the words do not name.
SEARCHED = 12
_JOINT = re.compile(
    r"\b(?:vs\.?|versus|(?:differs?|different|apart) from|compared? (?:to|with)"
    r"|unlike|as opposed to|next to|alongside|against|and|with|to|from|or)(?!\w)",
    re.I,
)
_CLAUSE_END = re.compile(r"[:?;–—]|(?<!vs)\.(?:\s|$)|,\s(?=(?:wh|how))| - ", re.I)


@dataclass(frozen=True)
class Side:
    words: str
    subject: Subject | None  # None if it was not found.

    @property
    def is_named(self) -> bool:
        return self.subject is not None and self.subject.fit >= NAMED


class ComparisonStrategy:
    def accepts(self, request: AnswerRequest) -> bool:
        return request.intent == Intent.COMPARISON

    def answer(self, request: AnswerRequest, run: AnswerRun) -> Generator[Draft, None, None]:
        clauses = [each.strip() for each in _CLAUSE_END.split(request.question) if each.strip()]
        naming = next((each for each in clauses if _pairs(each)), "")
        aspect = " ".join(
            each
            for each in clauses
            if (each != naming and topic_of(each, Intent.COMPARISON))
            or each.lower().startswith(("how long", "how much", "who ", "when "))
        )
        if not naming:
            return
        run.begin(request, QUOTING, gettext("Looking for each side"))
        sides = max((_sides(pair, request, run) for pair in _pairs(naming)[:3]), key=_worth)
        subjects = [each.subject for each in sides if each.subject]
        are_apart = len({each.key for each in subjects}) == len(subjects)
        if not (are_apart and all(each.is_named for each in sides)):
            if draft := _by_blocks(_pairs(naming)[:2][-1], request, run):
                yield draft
                return
            if not (are_apart and any(each.is_named for each in sides)):
                return  # Search does better where one passage sets the two against each other.
        draft, answers = Draft(kind=Answer.Kind.COMPARISON), [_answer(each, aspect, request, run) for each in sides]
        if aspect and any(answers):
            draft = _with_table(draft, sides, answers, aspect)
        texts = [
            {Point(each).text for each in sentences_of(subject.document, subject.sections)} for subject in subjects
        ]
        shared = set.intersection(*texts) if texts[1:] else set()
        for side, own in zip(sides, answers, strict=True):
            given = shared | {each.text for each in own}
            draft = _with_side(draft, side, given, LENGTH_BESIDE_ANSWER if any(answers) else LENGTH_EACH, run)
        yield from rewritten(draft, subjects, request, run) if len(subjects) == len(sides) else [draft]


def _pairs(clause: str) -> list[tuple[str, str]]:
    """Return each way to read the clause as two names. In "the Irish and German offices" they share their end."""
    pairs = []
    for joint in sorted(
        _JOINT.finditer(clause), key=lambda each: each[0].lower() in ("and", "with", "to", "from", "or")
    ):
        first, second = _trimmed(clause[: joint.start()]), _trimmed(clause[joint.end() :])
        if first and second:
            pairs.append((first, second))
            if len(first.split()) < len(second.split()):
                pairs.append((f"{first} {' '.join(second.split()[len(first.split()) :])}", second))
    return pairs


def _trimmed(text: str) -> str:
    words = text.split()
    own = [index for index, word in enumerate(words) if is_own(word, Intent.COMPARISON)]
    return " ".join(words[own[0] : own[-1] + 1]).strip(",") if own else ""


def _sides(pair: Sequence[str], request: AnswerRequest, run: AnswerRun) -> list[Side]:
    sides = []
    for words, other in (pair, pair[::-1]):
        run.check_for_stop()
        found = subjects_named(words, replace(request, question=words), SEARCHED)
        # What tells this side from the other must be in its name, or else in its text.
        own = set(terms_of(words)) - set(terms_of(other))
        named = (
            each for each in found if each.fit >= NAMED and _has_any(own, f"{each.name} {each.passage.path}", each.fit)
        )
        passages = sorted((each.passage for each in found), key=lambda each: -each.scores.final)
        relevant = (
            section_of(each)
            for each in passages[:1]
            if (each.scores.rerank or 0) >= MIN_RELEVANCE and _has_any(own, f"{each.place} {each.text}")
        )
        sides.append(Side(words, next(named, None) or next(relevant, None)))
    return sides


def _has_any(terms: set[str], text: str, fit: float = 0) -> bool:
    return fit > 0.8 or any(other[:4] == term[:4] for other in terms_of(text) for term in terms)


def _worth(sides: Sequence[Side]) -> float:
    subjects = {each.subject.key: each.subject for each in sides if each.subject}
    return sum(1 + each.fit for each in subjects.values())


def _by_blocks(pair: Sequence[str], request: AnswerRequest, run: AnswerRun) -> Draft | None:
    """Compare two things that have a paragraph, an item or a row each, such as two levels in one table."""
    found = []
    for words, other in (pair, pair[::-1]):
        run.check_for_stop()
        theirs = set(terms_of(other))
        own = " ".join(word for word in words.split() if not theirs.issuperset(terms_of(word)))
        if not own:
            return None
        passages = search(request.reader, words, SEARCHED, request.scope, request.options)
        blocks = blocks_of(with_surroundings(passages))
        block = next((each for each in blocks if _defines(each, own) or _defines(each, words)), None)
        if not block:
            return None
        found.append(block)
    if found[0].overlap(found[1]) and not found[0].has(Kind.ITEM):
        return None
    if found[0].overlap(found[1]):  # One list has both.
        return add_block(Draft(kind=Answer.Kind.COMPARISON), run.placed(found[:1])[0])
    answers = [[Point(each)] for each in run.placed(found)]
    sides = [Side(words, None) for words in pair]
    return _with_table(Draft(kind=Answer.Kind.COMPARISON), sides, answers, gettext("What do the documents say"))


def _defines(block: Block, name: str) -> bool:
    """Return whether the name heads the block, or is its row's first cell, or opens it as in "Draft: …"."""
    text = block.surroundings.text_of(block.body[0])
    opening = (
        block.cells(block.body[0])[0] if block.has(Kind.ROW) else re.split(r":| [-–—] | (?:is|are|means) ", text)[0]
    )
    return terms_of(name) in (terms_of(each) for each in (opening, *block.passage.headings[-1:]))


def _answer(side: Side, aspect: str, request: AnswerRequest, run: AnswerRun) -> list[Point]:
    if not (aspect and side.subject):
        return []
    question = re.sub(r"\b(?:each(?: one)?|they|both|either)\b", lambda _: f"the {side.words}", aspect, flags=re.I)
    question = f"{question}?" if question != aspect else f"{side.words}: {aspect}?"
    reader = ClauseReader(side.subject.document, side.subject.sections)
    return placed_points(
        [Point(each) for each in reader.choose(question, request.options.helpfulness, run.check_for_stop).blocks[:1]],
        run,
    )


def _with_table(draft: Draft, sides: Sequence[Side], answers: Sequence[Sequence[Point]], aspect: str) -> Draft:
    draft = draft.with_paragraph(table([gettext("Side"), escape(f"{aspect[0].upper()}{aspect[1:]}?")], []))
    for side, points in zip(sides, answers, strict=True):
        draft = draft.with_text(f"\n| {escape(side.words)} | ")
        draft = add_cited(draft, points[0].text, points[0].block) if points else draft.with_text(gettext("Not found"))
        draft = draft.with_text(" |")
    return draft


def _with_side(draft: Draft, side: Side, given: set[str], length: int, run: AnswerRun) -> Draft:
    if side.subject is None:
        return draft.with_paragraph(gettext("I found nothing on “{words}”.").format(words=escape(side.words)))
    points = key_points(side.subject.document, side.subject.sections, length, run.check_for_stop, given)
    points = [replace(each, heading="") for each in points]
    return (
        add_points(draft.with_paragraph(f"#### {escape(side.subject.name)}"), placed_points(points, run))
        if points
        else draft
    )
