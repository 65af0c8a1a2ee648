"""The extractive writer's ranking of excerpts, and its refusal rule, `is_answerable`. See docs/benchmarks.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from django.conf import settings

from chat.writers.excerpts import Excerpt
from knowledge.text.languages import is_foreign
from knowledge.text.sentences import sentence_spans
from ragsite.inference.extractive_qa import answer_margins

# `Candidate.score`, which ranks the excerpts.
RANK_MARGIN_WEIGHT, RANK_RERANK_WEIGHT, RANK_PASSAGE_WEIGHT, REPEAT_PENALTY = 0.2, 0.3, 0.35, 4.0
# `_evidence_score`, which says whether the topic is covered.
EVIDENCE_VECTOR_WEIGHT, EVIDENCE_RERANK_WEIGHT, EVIDENCE_MARGIN_WEIGHT = 5.5, 0.24, 0.07
MARGIN_FLOOR, MARGIN_CEILING = -8, 3
# The refusal thresholds at helpfulness 0.5, and how far each rises as helpfulness goes from 1 to 0.
MIN_EVIDENCE_SCORE, EVIDENCE_SCORE_RANGE = 0.55, 4.0
MIN_ANSWER_MARGIN, ANSWER_MARGIN_RANGE = -2.0, 20.0
_WH_WORD = re.compile(r"\b(?:what|which|who|whom|whose|when|where|why|how)\b", re.I)
_CONVERSATIONAL = re.compile(
    r"\b(?:[Ii]|[Mm]y|me|[Ww]e|[Oo]ur|us|[Yy]our?)\b|(?i:^(?:is|are|do|does|did|can|should)\b)"
)
_LIST_OR_TABLE = re.compile(r"^(?:[-*•]|\d+[.)]) | \| ", re.M)


@dataclass(frozen=True)
class Candidate:
    excerpt: Excerpt
    margin: float  # The QA model's logits for its best answer here, above those for no answer.
    relevance: float  # The reranker's score.
    is_repeat: bool  # It was in the last answer, which matches best when a follow-up is joined to its question.

    @property
    def score(self) -> float:
        own = RANK_MARGIN_WEIGHT * self.margin + RANK_RERANK_WEIGHT * self.relevance
        return own + RANK_PASSAGE_WEIGHT * self.excerpt.passage.scores.final - REPEAT_PENALTY * self.is_repeat


def margins_of(reader: str, query: str, excerpts: Sequence[Excerpt]) -> list[float]:
    """Return the QA model's answer margin for each excerpt of one passage, which it reads as a whole."""
    if not excerpts:
        return []
    pieces = [f"{excerpts[0].passage.place}. ", *(f"{excerpt.prose} " for excerpt in excerpts)]
    spans = [(start, end - 1) for start, end in pairwise(accumulate(map(len, pieces)))]
    return answer_margins(reader, query, "".join(pieces), spans, quantized=reader == settings.READER_MODEL)


def is_answerable(query: str, ranked: Sequence[Candidate], helpfulness: float) -> bool:
    """Return False to refuse. Retrieval scores judge whether the topic is covered, and a QA model the exact fact."""
    caution, best = 0.5 - helpfulness, ranked[0].excerpt
    if _evidence_score(ranked) < MIN_EVIDENCE_SCORE + EVIDENCE_SCORE_RANGE * caution:
        return False
    if not _is_factoid_over_prose(query, best):
        return True
    excerpts = sorted((each.excerpt for each in ranked if each.excerpt.source == best.source), key=lambda e: e.start)
    margin = max(margins_of(settings.SECOND_READER_MODEL, query, excerpts))
    return margin >= MIN_ANSWER_MARGIN + ANSWER_MARGIN_RANGE * caution


def _evidence_score(candidates: Sequence[Candidate]) -> float:
    scores = [candidate.excerpt.passage.scores for candidate in candidates]
    reranked = [each.rerank for each in scores if each.rerank is not None]
    relevance = max(reranked or [candidate.relevance for candidate in candidates])
    margin = min(max(MARGIN_FLOOR, *(candidate.margin for candidate in candidates)), MARGIN_CEILING)
    similarity = max(each.vector or 0 for each in scores)
    return EVIDENCE_VECTOR_WEIGHT * similarity + EVIDENCE_RERANK_WEIGHT * relevance + EVIDENCE_MARGIN_WEIGHT * margin


def _is_factoid_over_prose(query: str, best: Excerpt) -> bool:
    """Return whether this is a plain factoid question over English prose. Elsewhere, QA models miss most answers."""
    is_plain = len(sentence_spans(query)) == 1 and _WH_WORD.search(query) and not _CONVERSATIONAL.search(query)
    return bool(is_plain) and not (_LIST_OR_TABLE.search(best.passage.text) or is_foreign(best.passage.language))
