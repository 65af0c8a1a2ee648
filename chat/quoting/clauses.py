"""Answers a question about one document by weighing every sentence of it, as a reviewer looks for a clause."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy

from chat.quoting.blocks import Block
from chat.quoting.choosing import Choice, Chooser
from chat.quoting.cutting import blocks_of
from chat.quoting.questions import asks_yes_or_no, sets_alternatives_apart
from chat.quoting.ranking import best_first
from chat.quoting.sentences import sentences_of
from chat.quoting.signals import Candidate, ask_judge, can_be_judged
from chat.quoting.weights import Regression, threshold_at
from knowledge.index.embedding_models import active_space, embedder_of, reranker_of
from knowledge.llm.auxiliary import AuxiliaryLLM
from knowledge.retrieval.whole_documents import Section, WholeDocument
from knowledge.text.blocks import Kind
from knowledge.text.terms import terms_of
from ragsite.inference.judge import AT_ONCE

MAX_EMBEDDED = 400  # Sentences. Of a longer document, those that share most words with the question.
RERANKED, JUDGED, MAX_QUOTED = 14, 4, 3
MIN_TERMS = 3  # A shorter line is a title or a signature.
WINDOW_WORDS, WINDOW_STEP = 40, 30  # One embedding of a long sentence would blur its parts.
MAX_QUOTED_LENGTH, LONG_SENTENCE = 2000, 250  # Characters.
MIN_LONG_SHARE = 0.3  # Of a text. Contracts have about 0.6 in long sentences, and handbooks next to none.
MAX_PASSAGES = 5
# docs/grids.md says how these were fitted. In log-odds.
UNJUDGED = Regression(0.0, {"window": 2.0, "keywords": 0.3, "rerank": 0.06})
JUDGE = Regression(
    -5.32,
    {"window": 0.803, "rerank": 0.099, "rerank_gap": -0.07, "settles": 0.216, "settles_lead": 0.371, "length": 0.512},
)
THRESHOLD, MAX_GAP, UNSURE_BELOW = -0.6, 1.5, -0.2
STANCE_BIAS, MIN_STANCE_ODDS = 0.5, 0.5


class ClauseReader:
    """Reads one document for any number of questions. The blocks that it returns have no `source` yet."""

    def __init__(self, document: WholeDocument, sections: Sequence[Section] | None = None) -> None:
        self.document, self._sections = document, sections
        self._space = active_space()
        self._vectors: dict[Block, numpy.ndarray] = {}

    def choose(
        self, question: str, helpfulness: float, on_tick: Callable[[], None], llm: AuxiliaryLLM | None = None
    ) -> Choice:
        candidates = self.candidates(question)
        if not self.has_long_sentences:  # Blocks suit it better, since a short sentence leans on its neighbours.
            passages = list(dict.fromkeys(each.block.passage for each in candidates))[:MAX_PASSAGES]
            blocks = [each for each in blocks_of(passages) if any(each.overlap(other.block) for other in candidates)]
            return Chooser(blocks, helpfulness, on_tick, llm=llm).choose(question)
        if not (candidates and asks_yes_or_no(question) and can_be_judged(question, candidates[:JUDGED])):
            return Chooser([each.block for each in candidates], helpfulness, on_tick, llm=llm).choose(question)
        best, *others = ranked = self.judged(question, candidates, on_tick)
        if best.log_odds < threshold_at(helpfulness, THRESHOLD):
            return Choice(confidence=best.confidence)
        quoted = [best]
        for each in others[: MAX_QUOTED - 1]:
            fits = sum(len(other.block.text) for other in (*quoted, each)) <= MAX_QUOTED_LENGTH
            quoted += [each] if fits and each.log_odds >= best.log_odds - MAX_GAP else []
        odds = STANCE_BIAS + _mean_odds_of_yes(ranked[: len(quoted)])
        is_settled = abs(odds) >= MIN_STANCE_ODDS and not sets_alternatives_apart(question)
        choice = Choice([each.block for each in quoted], best.confidence, best.log_odds < UNSURE_BELOW)
        return replace(choice, stance="yes" if odds > 0 else "no") if is_settled else choice

    def candidates(self, question: str) -> list[Candidate]:
        """Return the likeliest sentences by the small models, best first."""
        embedder, asked = embedder_of(self._space), set(terms_of(question))
        rarity = {
            term: math.log((len(self._terms) + 1) / (sum(term in own for own in self._terms.values()) + 0.5))
            for term in asked
        }
        shares = {
            block: sum(rarity[term] for term in asked & own) / (sum(rarity.values()) or 1)
            for block, own in self._terms.items()
        }
        blocks = sorted(shares, key=lambda block: -shares[block])[:MAX_EMBEDDED]
        self._embed(blocks)
        [vector] = embedder.embed_queries([question])
        found = [
            Candidate(
                block,
                {"window": embedder.closeness(float((self._vectors[block] @ vector).max())), "keywords": shares[block]},
            )
            for block in blocks
        ]
        found = _ranked(found, UNJUDGED)[:RERANKED]
        for each, score in zip(
            found, reranker_of(self._space).score(question, [each.block.text for each in found]), strict=True
        ):
            each.signals |= {"rerank": score, "length": math.log(len(each.block.text))}
        return _ranked(found, UNJUDGED)

    def judged(self, question: str, candidates: Sequence[Candidate], on_tick: Callable[[], None]) -> list[Candidate]:
        for first in range(0, JUDGED, AT_ONCE):
            on_tick()
            ask_judge(question, candidates[first : first + AT_ONCE])
        judged = candidates[:JUDGED]
        best, least = max(each.signals["rerank"] for each in judged), min(each.signals["settles"] for each in judged)
        for each in judged:
            each.signals |= {
                "rerank_gap": best - each.signals["rerank"],
                "settles_lead": each.signals["settles"] - least,
            }
        return _ranked(judged, JUDGE)

    @cached_property
    def has_long_sentences(self) -> bool:
        lengths = [
            block.end - block.start for block in self._terms if not (block.has(Kind.CODE) or block.has(Kind.ROW))
        ]
        return sum(length for length in lengths if length > LONG_SENTENCE) > MIN_LONG_SHARE * sum(lengths)

    @cached_property
    def _terms(self) -> dict[Block, set[str]]:
        found = {block: set(terms_of(block.text)) for block in sentences_of(self.document, self._sections)}
        return {block: terms for block, terms in found.items() if len(terms) >= MIN_TERMS} or found

    def _embed(self, blocks: Sequence[Block]) -> None:
        windows = {block: _windows(block) for block in blocks if block not in self._vectors}
        vectors = iter(embedder_of(self._space).embed_passages([text for own in windows.values() for text in own]))
        self._vectors |= {block: numpy.array([next(vectors) for _ in own]) for block, own in windows.items()}


def reader_of(extraction_id: int) -> ClauseReader:
    """Return a reader for an extraction that the caller has found through the reader's rights."""
    return _cached_reader(extraction_id, active_space().pk)


@lru_cache(maxsize=2)  # Questions about one document come in runs.
def _cached_reader(extraction_id: int, space: int) -> ClauseReader:
    return ClauseReader(WholeDocument.load(extraction_id))


def _windows(block: Block) -> list[str]:
    words = block.surroundings.text_of(block.body[0]).split()
    starts = range(0, len(words) - WINDOW_WORDS // 2, WINDOW_STEP)
    return list(dict.fromkeys([block.text, *(" ".join(words[start : start + WINDOW_WORDS]) for start in starts)]))


def _ranked(candidates: Sequence[Candidate], regression: Regression) -> list[Candidate]:
    for each in candidates:
        each.log_odds = regression.log_odds(each.signals)
    return best_first(candidates)


def _mean_odds_of_yes(candidates: Sequence[Candidate]) -> float:
    weights = [math.exp(each.log_odds) for each in candidates]
    return sum(weight * each.yes_odds for weight, each in zip(weights, candidates, strict=True)) / sum(weights)
