"""Knowledge gaps: unanswered questions, clustered by topic. Askers are counted, and never shown."""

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

MAX_QUESTIONS = 500  # The latest.
MIN_CLUSTER_SIMILARITY = 0.5  # The embedder's closeness to the cluster's centroid.
MIN_ASKERS = 2  # Of a word, before it is shown to someone who may not read the questions.
MAX_TOPIC_WORDS = 3
MAX_SHARED_WORDS = 5  # More, where the embedder does not choose among them.
MAX_CANDIDATE_WORDS = 10
MAX_EMBEDDED_TOPICS = 30  # As many as the page shows: choosing a topic's words costs a call of the embedder.
_STOP_TERMS = set(terms_of("get need know tell use take have much many long company allowed there any please may"))


@dataclass
class _Cluster:
    asked: list[tuple[str, Any]]  # Each question, and who asked it.
    total: Any  # The sum of the distinct questions' vectors.

    @property
    def people(self) -> int:
        return len({owner for _, owner in self.asked})

    def cosine(self, vector: Any) -> float:
        return float(vector @ self.total / (self.total @ self.total) ** 0.5)


def gaps_in(unanswered: QuerySet[Answer], with_questions: bool) -> list[dict[str, Any]]:
    """Return a row per gap, most widely asked first. Without questions, a topic has only words that two people used."""
    latest = unanswered.order_by("-created_at").values_list("turn__query", "turn__conversation__owner")
    groups = _clusters([(shorten(query, 300), owner) for query, owner in latest[:MAX_QUESTIONS]])
    gaps: list[dict[str, Any]] = []
    for group in sorted(groups, key=lambda group: (-group.people, -len(group.asked))):
        words = _shared_words(group.asked, min_people=1 if with_questions else MIN_ASKERS)
        if words or with_questions:
            chosen = _nearest_to_centroid(words, group) if len(gaps) < MAX_EMBEDDED_TOPICS else words[:MAX_TOPIC_WORDS]
            topic = ", ".join(chosen) or gettext("other")
            questions = "\n".join(dict.fromkeys(question for question, _ in group.asked)) if with_questions else ""
            gaps.append({"topic": topic, "asked": len(group.asked), "people": group.people, "questions": questions})
    return gaps


def clusters_of(keyed: list[tuple[str, int]]) -> list[list[int]]:
    """Group questions by meaning, and return each group's keys."""
    return [[key for _, key in group.asked] for group in _clusters(keyed)]


def shared_topic(asked: list[tuple[str, Any]]) -> str:
    """Return the commonest words that several people used, given each question and its asker. It runs no model."""
    return ", ".join(_shared_words(asked, MIN_ASKERS)[:MAX_SHARED_WORDS])


def _clusters(asked: list[tuple[str, Any]]) -> list[_Cluster]:
    if not asked:
        return []
    embedder, distinct = embedder_of(active_space()), list(dict.fromkeys(question for question, _ in asked))
    groups: list[_Cluster] = []
    for question, vector in zip(distinct, embedder.embed_queries(distinct), strict=True):
        repeats = [each for each in asked if each[0] == question]
        closeness = [embedder.closeness(group.cosine(vector)) for group in groups]
        if max(closeness, default=0) < MIN_CLUSTER_SIMILARITY:
            groups.append(_Cluster(repeats, vector))
        else:
            nearest = groups[closeness.index(max(closeness))]
            nearest.asked += repeats
            nearest.total = nearest.total + vector
    return groups


def _shared_words(asked: list[tuple[str, Any]], min_people: int) -> list[str]:
    uses = [
        (term, word.casefold(), owner)
        for question, owner in asked
        for word in dict.fromkeys(re.findall(r"[^\W\d_]{2,}", question))
        for term in terms_of(word)[:1]
        if term not in _STOP_TERMS
    ]
    words = {term: word for term, word, _ in reversed(uses)}
    people = Counter(term for term, _ in {(term, owner) for term, _, owner in uses})
    counts = Counter(term for term, _, _ in uses if people[term] >= min_people).most_common(MAX_CANDIDATE_WORDS)
    return [words[term] for term, count in counts if count > counts[0][1] / 2]


def _nearest_to_centroid(words: list[str], group: _Cluster) -> list[str]:
    """Return the words nearest in meaning to the cluster's questions, in the order given."""
    if len(words) <= MAX_TOPIC_WORDS:
        return words
    vectors = dict(zip(words, embedder_of(active_space()).embed_queries(words), strict=True))
    nearest = sorted(words, key=lambda word: -group.cosine(vectors[word]))[:MAX_TOPIC_WORDS]
    return [word for word in words if word in nearest]
