"""Topic shift detection: whether a question goes on from the last turn, by its cues and by what the corpus has."""

import math
from functools import reduce
from typing import NamedTuple

import numpy

from knowledge.index.bm25 import bm25_search
from knowledge.index.corpus import Corpus
from knowledge.index.vectors import nearest, vector_search
from knowledge.models import Chunk, EmbeddingSpace
from knowledge.retrieval.backends import corpus_of_extraction
from knowledge.retrieval.follow_up_cues import Cues, topic_words
from knowledge.text.keywords import weighted_keywords
from knowledge.text.terms import terms_of
from ragsite.inference.embedders import CalibratedEmbedder, Vector

PEOPLE = ("employees", "people", "family")
MIN_PEOPLE_CLOSENESS = 0.42
MIN_OWN_CLOSENESS = 0.25  # Between a fragment and a passage, for it to be a topic of its own.
FRAGMENT_WEIGHT = 100.0  # So that a back end which lists only the best passages lists those with the fragment's terms.


class Signals(NamedTuple):
    cue: float
    length: float  # The logarithm of the number of topic words.
    to_last_turn: float  # This and the next two are the question's closeness to a text.
    to_cited_document: float  # To its nearest passage.
    to_corpus: float
    novelty: float  # The rarity, from 0 to 1, of its rarest term that the cited document lacks.


# A logistic regression, fitted to model-labelled conversations.
WEIGHTS, BIAS = Signals(3.6, -2.1, 3.1, 1.9, -11.2, -4.6), 7.0
MIN_LOGIT = 0.6  # Above even odds, since a topic that is wrongly kept does more harm than one that is lost.


class TopicShifts:
    def __init__(self, corpus: Corpus, space: EmbeddingSpace, embedder: CalibratedEmbedder) -> None:
        self.corpus, self.space, self.embedder = corpus, space, embedder
        self._best_matches: dict[str, dict[int, float]] = {}

    def continues(self, cues: Cues, last_turn: str, source: Chunk | None) -> bool:
        """Return whether a whole question needs the last turn. Without a source, that turn's best match stands in."""
        cited = [source.extraction_id] if source else list(bm25_search(self.corpus, weighted_keywords(last_turn), 1)[1])
        signals = self.signals(cues, last_turn, cited[0]) if cited else None
        return bool(numpy.dot(WEIGHTS, signals) + BIAS > MIN_LOGIT) if signals else cues.suggest_follow_up

    def turns_to_other_section(self, question: str, topic: str, source: Chunk) -> bool:
        """Return whether the question is about another section of the source's document, which is not on the topic.

        A handbook has many topics, so staying with the document does not mean staying with the topic.
        """
        [own] = self.embedder.embed_queries([question])
        other = Chunk.objects.filter(
            pk__in=list(self._best_match(question, own)), extraction=source.extraction_id
        ).first()
        if not other or other.headings == source.headings:
            return False
        asked, earlier = _topic_terms(question), _topic_terms(topic)
        found = set(terms_of(other.searchable_text))
        is_named = bool((asked & found) - set(terms_of(source.searchable_text)))
        return is_named and 2 * len(earlier & found) <= len(earlier)

    def signals(self, cues: Cues, last_turn: str, extraction_id: int) -> Signals | None:
        """Return None if the cited extraction has no vectors, as a past version has none."""
        own, last = self.embedder.embed_queries([cues.question, last_turn])
        within = nearest(Chunk.objects.filter(extraction=extraction_id), self.space, own)[:1]
        if not (cited := [1 - distance for _, distance in within]):
            return None
        best, words = self._best_match(cues.question, own), topic_words(cues.question)
        terms = terms_of(" ".join(words))
        return Signals(
            cue=1.0 if cues.has_anaphor else 0.5 * cues.has_weak_cue,
            length=math.log1p(len(words)),
            to_last_turn=self.embedder.closeness(float(own @ last)),
            to_cited_document=self.embedder.closeness(cited[0]),
            to_corpus=self.embedder.closeness(max([*cited, *best.values()])),
            novelty=self._novelty(terms, extraction_id),
        )

    def _novelty(self, terms: list[str], extraction_id: int) -> float:
        cited = corpus_of_extraction(extraction_id).frequencies(terms)
        if not (lacking := [term for term in terms if term not in cited]):
            return 0.0
        found = self.corpus.frequencies(lacking)
        fewest = min(found[term].extractions if term in found else 0 for term in lacking)
        return 1 - math.log1p(fewest) / math.log1p(self.corpus.extraction_count)

    def is_own_topic(self, fragment: str, earlier: str) -> bool:
        """Return whether a fragment is a new topic ("And mileage?"), and not a case of the earlier question.

        It is if it names a thing that some passage is about, and no passage has it with the earlier question's words.
        """
        terms, asked = set(terms_of(fragment)), _topic_terms(earlier)
        weights = dict.fromkeys(asked, 1.0) | dict.fromkeys(terms, FRAGMENT_WEIGHT)
        hits = self.corpus.hits(sorted(weights), weights)
        if not terms <= hits.keys():
            return False
        places = reduce(numpy.intersect1d, (hits[term].places for term in terms))
        rarity = {term: math.log1p(self.corpus.size / hits[term].frequency) for term in asked - terms if term in hits}
        shared = sum(weight * numpy.isin(places, hits[term].places) for term, weight in rarity.items())
        if not len(places) or 2 * numpy.max(shared) > sum(rarity.values()):
            return False
        own, *people = self.embedder.embed_queries([fragment, *PEOPLE])
        if max(self.embedder.closeness(float(own @ each)) for each in people) >= MIN_PEOPLE_CLOSENESS:
            return False
        best = max(self._best_match(fragment, own).values(), default=0)
        return self.embedder.closeness(best) >= MIN_OWN_CLOSENESS

    def _best_match(self, text: str, vector: Vector) -> dict[int, float]:
        """Return the corpus's nearest chunk with its similarity, if it has one. Each text is searched for once."""
        if text not in self._best_matches:
            self._best_matches[text] = vector_search(self.corpus, self.space, vector, 1)
        return self._best_matches[text]


def _topic_terms(text: str) -> set[str]:
    return set(terms_of(" ".join(topic_words(text))))
