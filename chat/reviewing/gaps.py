"""Unanswered questions, grouped by topic. Who asked is counted, and never shown."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext

from chat.models import Answer
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.text.terms import terms_of
from ragsite.text import shorten

MOST_QUESTIONS = 500  # The latest.
SAME_TOPIC = 0.5  # The embedder's closeness to the group's mean.
WORDS_IN_TOPIC = 3
MOST_CANDIDATES = 10
MOST_NAMED_BY_MEANING = 30  # As many as the page shows: each costs a call of the embedder.
_VAGUE = set(terms_of("get need know tell use take have much many long company allowed there any please"))


@dataclass(frozen=True)
class Gap:
    topic: str
    count: int
    people: int
    questions: list[str]


@dataclass
class _Group:
    asked: list[tuple[str, Any]]  # Each question, and who asked it.
    total: Any  # The sum of the distinct questions' vectors.

    @property
    def people(self) -> int:
        return len({owner for _, owner in self.asked})

    def cosine(self, vector: Any) -> float:
        return float(vector @ self.total / (self.total @ self.total) ** 0.5)


def gaps_in(unanswered: QuerySet[Answer], with_questions: bool) -> list[Gap]:
    """Without the questions, a topic is named only by words that two people used, so that it quotes nobody."""
    latest = unanswered.order_by("-created_at").values_list("turn__query", "turn__conversation__owner")
    groups = _groups([(shorten(query, 300), owner) for query, owner in latest[:MOST_QUESTIONS]])
    gaps: list[Gap] = []
    for group in sorted(groups, key=lambda group: (-group.people, -len(group.asked))):
        words = _shared_words(group, fewest_people=1 if with_questions else 2)
        if words or with_questions:
            chosen = _most_telling(words, group) if len(gaps) < MOST_NAMED_BY_MEANING else words[:WORDS_IN_TOPIC]
            questions = list(dict.fromkeys(question for question, _ in group.asked)) if with_questions else []
            gaps.append(Gap(", ".join(chosen) or gettext("other"), len(group.asked), group.people, questions))
    return gaps


def _groups(asked: list[tuple[str, Any]]) -> list[_Group]:
    if not asked:
        return []
    embedder, distinct = embedder_of(active_space()), list(dict.fromkeys(question for question, _ in asked))
    groups: list[_Group] = []
    for question, vector in zip(distinct, embedder.embed_queries(distinct), strict=True):
        repeats = [each for each in asked if each[0] == question]
        closeness = [embedder.closeness(group.cosine(vector)) for group in groups]
        if max(closeness, default=0) < SAME_TOPIC:
            groups.append(_Group(repeats, vector))
        else:
            nearest = groups[closeness.index(max(closeness))]
            nearest.asked += repeats
            nearest.total = nearest.total + vector
    return groups


def _shared_words(group: _Group, fewest_people: int) -> list[str]:
    uses = [
        (term, word.casefold(), owner)
        for question, owner in group.asked
        for word in dict.fromkeys(re.findall(r"[^\W\d_]{2,}", question))
        for term in terms_of(word)[:1]
        if term not in _VAGUE
    ]
    words = {term: word for term, word, _ in reversed(uses)}
    people = Counter(term for term, _ in {(term, owner) for term, _, owner in uses})
    counts = Counter(term for term, _, _ in uses if people[term] >= fewest_people).most_common(MOST_CANDIDATES)
    return [words[term] for term, count in counts if count > counts[0][1] / 2]


def _most_telling(words: list[str], group: _Group) -> list[str]:
    """Those nearest in meaning to the questions, in the order given."""
    if len(words) <= WORDS_IN_TOPIC:
        return words
    vectors = dict(zip(words, embedder_of(active_space()).embed_queries(words), strict=True))
    nearest = sorted(words, key=lambda word: -group.cosine(vectors[word]))[:WORDS_IN_TOPIC]
    return [word for word in words if word in nearest]
