"""Answers with the documents' own sentences, so it cannot invent."""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from django.conf import settings

from chat.drafts import Draft
from chat.writers.excerpts import Excerpt, add_excerpt, excerpts_of, in_context
from chat.writers.protocol import Brief
from chat.writers.reader import answer_margins, load_reader
from knowledge.encoders import rerank

MOST_EXCERPTS = 3
LONGEST_ANSWER = 700  # Characters, beyond which no further excerpt is added.
ENOUGH = -4.0
NEARLY_AS_GOOD = 2.0


@dataclass(frozen=True)
class Candidate:
    excerpt: Excerpt
    margin: float  # The reader's: does it hold an answer?
    relevance: float  # The reranker's: is it about the question?

    @property
    def score(self) -> float:
        return 0.3 * self.margin + 0.5 * self.relevance + 0.5 * (self.excerpt.passage.scores.rerank or 0)


class QuotingWriter:
    kind = "quoting"

    def __init__(self) -> None:
        self.model_name = settings.READER_MODEL

    def warm_up(self) -> None:
        load_reader(self.model_name)

    def write(self, brief: Brief) -> Generator[Draft, None, None]:
        draft = Draft()
        yield draft
        for excerpt in _choose(self.weigh(brief)):
            draft = add_excerpt(draft, excerpt)
            yield draft

    def weigh(self, brief: Brief) -> list[Candidate]:
        candidates: list[Candidate] = []
        for source, passage in enumerate(brief.sources):
            excerpts = excerpts_of(source, passage)
            pieces = [f"{passage.place}. ", *(f"{excerpt.prose} " for excerpt in excerpts)]
            edges = list(accumulate(map(len, pieces)))
            spans = [(start, end - 1) for start, end in pairwise(edges)]
            margins = answer_margins(self.model_name, brief.query, "".join(pieces), spans)
            relevances = rerank(brief.query, [pieces[0] + piece for piece in pieces[1:]])
            candidates += map(Candidate, excerpts, margins, relevances)
        return candidates


def _choose(candidates: list[Candidate]) -> list[Excerpt]:
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    if not ranked or ranked[0].score < ENOUGH:
        return []
    chosen: list[Excerpt] = []
    for candidate in ranked:
        if len(chosen) == MOST_EXCERPTS or candidate.score < ranked[0].score - NEARLY_AS_GOOD:
            break
        excerpt = in_context(candidate.excerpt)
        repeats = any(excerpt.text in other.text or other.text in excerpt.text for other in chosen)
        if not chosen or not (repeats or sum(len(each.text) for each in [*chosen, excerpt]) > LONGEST_ANSWER):
            chosen.append(excerpt)
    return chosen
