"""Follows a conversation: finds the earlier turn that a question depends on, if any, and the query that results."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from knowledge.index.corpus import Corpus
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.models import Chunk
from knowledge.retrieval.follow_up_cues import PREPOSITION, Cues, cues_in, named_topic, topic_words
from knowledge.retrieval.followups import MAX_BACKGROUND, Message, Query, Section
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.query_rewriting import Rewrite
from knowledge.retrieval.subjects import off_topic_last, source_of, with_subject
from knowledge.retrieval.topic_shifts import TopicShifts
from knowledge.text.terms import terms_of

MAX_TURNS = 10
MAX_FOLLOW_UP_LENGTH = 300  # Characters. A longer question brings its own context.
FOLLOW_UP_WEIGHT, STANDALONE_WEIGHT = 0.5, 0.25  # The weight of the earlier turn, against the question's 1.
FEW_WORDS = 3  # Topic words.
MIN_NAME_CLOSENESS = 0.35  # Between the topic that a question returns to and an earlier question.


@dataclass(frozen=True)
class Resolution:
    """How a question is read in its conversation."""

    rewrite: Rewrite
    own_words: str
    earlier: int | None = None  # The turn that it depends on.
    is_other_case: bool = False  # It asks that turn's question of something else, which another passage may cover.


def standalone_query(question: str, history: Sequence[Message]) -> str:
    """Return the question made to stand alone, as far as its wording shows the need. No document is consulted."""
    dialogue = Dialogue(question, history)
    return dialogue.current.rewrite.text if dialogue.is_follow_up else question


class Dialogue:
    """A question and its history. Earlier turns are resolved only as far back as the question needs."""

    def __init__(self, question: str, history: Sequence[Message], corpus: Corpus | None = None) -> None:
        self.corpus = corpus if corpus and corpus.size else None
        self.turns = [*_turns_of(history)[-MAX_TURNS:], (Message("user", question), None)]
        self._resolutions: dict[int, Resolution] = {}
        self._sources: dict[int, Chunk | None] = {}
        self.current = self._resolution(len(self.turns) - 1)

    @property
    def is_follow_up(self) -> bool:
        return self.current.earlier is not None

    @cached_property
    def subject(self) -> Chunk | None:
        """What the last answer on a follow-up's topic came from."""
        index = self.current.earlier
        while index is not None and not self._source(index):
            index = self._resolution(index).earlier
        return None if index is None else self._source(index)

    def query(self) -> Query:
        """Return the query, with an earlier turn as background, which weighs in the first stage alone."""
        rewrite, own_words = self.current.rewrite, self.current.own_words
        if self.current.earlier is None:
            if len(self.turns) == 1 or len(topic_words(own_words)) < FEW_WORDS:  # The background would outvote them.
                return Query.of(rewrite.text)
            background = tuple((text, STANDALONE_WEIGHT) for text in self._texts(len(self.turns) - 2))
            return Query(rewrite.text, rewrite.text, background)
        answered = self._texts(self.current.earlier)[1]
        if self.current.is_other_case:
            return Query(rewrite.text, own_words, ((rewrite.text, 1.0), (answered, STANDALONE_WEIGHT)))
        background = ((rewrite.topic, FOLLOW_UP_WEIGHT), (answered, FOLLOW_UP_WEIGHT))
        section = Section(self.subject.extraction_id, self.subject.headings) if self.subject else None
        return Query(rewrite.text, own_words, background, subject=section)

    def arranged(self, passages: list[Passage], follow_run_ons: bool) -> list[Passage]:
        """Return a follow-up's passages with its subject among the first. There may be one more than before."""
        if not (passages and self.subject) or self.current.is_other_case:
            return passages
        passages, rewrite = with_subject(passages, self.subject, follow_run_ons), self.current.rewrite
        if not _leans_on_pronoun(cues_in(rewrite.question)):
            return passages
        return off_topic_last(passages, self.subject, set(terms_of(rewrite.topic)) - set(terms_of(rewrite.question)))

    def _resolution(self, index: int) -> Resolution:
        if index not in self._resolutions:
            self._resolutions[index] = self._resolve(index)
        return self._resolutions[index]

    def _resolve(self, index: int) -> Resolution:
        asked = self.turns[index][0]
        message = asked.content
        alone = Resolution(Rewrite(message), message)
        if index == 0 or len(message) > MAX_FOLLOW_UP_LENGTH or not re.search(r"\w", message):
            return alone
        if asked.is_repeat and (same := [each for each in range(index) if self.turns[each][0].content == message]):
            return self._resolution(same[-1])
        name, rest = named_topic(message)
        if name and (earlier := self._turn_about(name, index)) is not None:
            return self._returning(name, rest, earlier)
        if name and topic_words(name) and cues_in(rest).has_anaphor:  # "About parking: is it free?"
            return alone
        cues = cues_in(message)
        if cues.fragment:
            return self._elliptical(cues, self._turn_sharing(cues.fragment, index))
        if self._continues(cues, index - 1):
            resolution = self._on_topic(cues, index - 1)
            if not self._turns_to_other_section(cues, resolution.rewrite.topic, index - 1):
                return resolution
        return Resolution(Rewrite(cues.question), cues.question)

    def _turns_to_other_section(self, cues: Cues, topic: str, last: int) -> bool:
        if cues.suggest_follow_up or not (topic and self._shifts and (source := self._source(last))):
            return False
        return self._shifts.turns_to_other_section(cues.question, topic, source)

    def _continues(self, cues: Cues, last: int) -> bool:
        if _leans_on_pronoun(cues):
            return True
        if cues.announces_new_topic:
            return False
        if not self._shifts:
            return cues.suggest_follow_up
        return self._shifts.continues(cues, " ".join(self._texts(last)), self._source(last))

    def _on_topic(self, cues: Cues, earlier: int) -> Resolution:
        rewrite = self._resolution(earlier).rewrite.followed_by(cues.question, cues.suggest_follow_up)
        return Resolution(rewrite, cues.question, earlier)

    def _elliptical(self, cues: Cues, earlier: int, may_shift: bool = True) -> Resolution:
        before, fragment = self._resolution(earlier).rewrite, cues.fragment
        if rewrite := before.substituted(fragment, embedder_of(active_space())):
            return Resolution(rewrite, fragment, earlier, is_other_case=True)
        if cues.is_foreign:  # The frames below are English.
            return self._on_topic(cues, earlier)
        # A preposition, a name or a number marks a case.
        may_shift &= not re.match(rf"{PREPOSITION}\b", fragment, re.I) and not re.search(r"[A-Z][a-z]|\d", fragment)
        if may_shift and self._shifts and self._shifts.is_own_topic(fragment, before.text):
            question = f"What about {fragment}?"
            return Resolution(Rewrite(question), question)
        return Resolution(before.for_case(fragment), fragment, earlier, is_other_case=True)

    def _returning(self, name: str, rest: str, earlier: int) -> Resolution:
        before = self._resolution(earlier).rewrite
        if not re.search(r"\w", rest):
            return Resolution(before, before.text, earlier)
        cues = cues_in(rest)
        if cues.fragment:
            return self._elliptical(cues, earlier, may_shift=False)
        resolution = self._on_topic(cues, earlier)
        # The name may say more than the earlier question did: "about the hotel in Rome, …".
        known = set(terms_of(resolution.rewrite.text))
        more = [word for word in topic_words(name) if not known.issuperset(terms_of(word))]
        topic = " ".join([*resolution.rewrite.topic.split(), *more])
        return replace(resolution, rewrite=replace(resolution.rewrite, topic=topic))

    def _turn_about(self, name: str, before: int) -> int | None:
        """Return the latest turn whose question has most of the name's words, or else the nearest in meaning."""
        terms, latest_first = set(terms_of(name)), range(before - 1, -1, -1)
        shared = {index: len(terms.intersection(terms_of(self._texts(index)[0]))) for index in latest_first}
        if any(shared.values()):
            return max(shared, key=shared.__getitem__)
        embedder = embedder_of(active_space())
        own, *vectors = embedder.embed_queries([name, *(self._texts(index)[0] for index in latest_first)])
        closeness, index = max(
            zip((embedder.closeness(float(own @ each)) for each in vectors), latest_first, strict=True)
        )
        return index if closeness >= MIN_NAME_CLOSENESS else None

    def _turn_sharing(self, fragment: str, before: int) -> int:
        """Return the turn whose topic a fragment such as "the hotel in London" repeats, or else the last one."""
        head = set(terms_of(re.split(rf"(?:^| ){PREPOSITION} ", fragment, flags=re.I)[0]))
        if head and not head & set(terms_of(self._resolution(before - 1).rewrite.text)):
            for index in range(before - 2, -1, -1):
                if head <= set(terms_of(self._texts(index)[0])):
                    return index
        return before - 1

    def _source(self, index: int) -> Chunk | None:
        if index not in self._sources:
            question, answer = self._texts(index)[0], self.turns[index][1]
            self._sources[index] = source_of(answer, question, self.corpus) if answer and self.corpus else None
        return self._sources[index]

    def _texts(self, index: int) -> tuple[str, str]:
        question, answer = self.turns[index]
        return question.content, answer.prose if answer else ""

    @cached_property
    def _shifts(self) -> TopicShifts | None:
        if not self.corpus:
            return None
        space = active_space()
        return TopicShifts(self.corpus, space, embedder_of(space))


def _leans_on_pronoun(cues: Cues) -> bool:
    """Return whether it is like "is it safe to run?", which must not go to whichever document has those words."""
    return cues.has_anaphor and len(topic_words(cues.question)) <= FEW_WORDS


def _turns_of(history: Sequence[Message]) -> list[tuple[Message, Message | None]]:
    turns: list[tuple[Message, Message | None]] = []
    for message in history:
        if message.role == "user":
            turns.append((replace(message, content=message.content[-MAX_BACKGROUND:].strip()), None))
        elif turns:
            turns[-1] = (turns[-1][0], message)
    return turns
