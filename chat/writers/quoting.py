"""Answers with the documents' own sentences, so it cannot invent."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from django.conf import settings

from chat.drafts import Draft
from chat.writers.excerpts import Excerpt, add_excerpt, excerpts_of, in_context
from chat.writers.protocol import Brief
from chat.writers.reader import answer_margins, load_reader
from knowledge.encoders import rerank
from knowledge.languages import is_foreign
from knowledge.spaces import active_space, reranker_of
from ragsite.runtime.presets import ENGLISH_READER

MOST_EXCERPTS = 3
LONGEST_ANSWER = 700  # Characters, beyond which no further excerpt is added.
# The weights and thresholds were chosen on the question sets in docs/benchmarks.md.
ENOUGH_EVIDENCE = 3.0
NEARLY_AS_GOOD = 2.0
ALREADY_SAID = 4.0


@dataclass(frozen=True)
class Candidate:
    excerpt: Excerpt
    margin: float  # The reader's: does it hold an answer?
    relevance: float  # The reranker's: is it about the question?
    is_repeat: bool  # A follow-up is searched together with the question before, whose answer then matches best.

    @property
    def score(self) -> float:
        weighed = 0.3 * self.margin + 0.3 * self.relevance + 0.5 * self.excerpt.passage.scores.final
        return weighed - ALREADY_SAID * self.is_repeat


class QuotingWriter:
    kind = "quoting"

    def __init__(self) -> None:
        self.model_name = settings.READER_MODEL

    def warm_up(self) -> None:
        load_reader(self.model_name)

    def write(self, brief: Brief) -> Generator[Draft, None, None]:
        draft = Draft()
        yield draft
        given: list[Excerpt] = []
        for query in brief.parts or [brief.query]:
            for excerpt in _choose(self.weigh(brief, query), 1 if brief.parts else MOST_EXCERPTS):
                if not _repeats(excerpt, given):
                    given.append(excerpt)
                    draft = add_excerpt(draft, excerpt)
                    yield draft
        if brief.parts and not given:
            yield from self.write(replace(brief, parts=()))

    def weigh(self, brief: Brief, query: str) -> list[Candidate]:
        candidates: list[Candidate] = []
        answers = [message.content for message in brief.history if message.role == "assistant"]
        said = _letters(answers[-1]) if answers and brief.query != brief.question else ""
        reranker = reranker_of(active_space())
        for source, passage in enumerate(brief.found, brief.whole):
            excerpts = excerpts_of(source, passage)
            pieces = [f"{passage.place}. ", *(f"{excerpt.prose} " for excerpt in excerpts)]
            edges = list(accumulate(map(len, pieces)))
            spans = [(start, end - 1) for start, end in pairwise(edges)]
            # To an English reader, no text in another language holds an answer.
            is_legible = not is_foreign(passage.language) or self.model_name != ENGLISH_READER
            margins = (
                answer_margins(self.model_name, query, "".join(pieces), spans) if is_legible else [0.0] * len(spans)
            )
            relevances = rerank(reranker, query, [pieces[0] + piece for piece in pieces[1:]])
            repeats = [bool(said) and _letters(excerpt.text) in said for excerpt in excerpts]
            candidates += map(Candidate, excerpts, margins, relevances, repeats)
        return candidates


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _evidence(candidates: list[Candidate]) -> float:
    """No one model tells well whether there is an answer. The embedder copes best with people's own words."""
    similarity = max(candidate.excerpt.passage.scores.vector or 0 for candidate in candidates)
    margin = max(candidate.margin for candidate in candidates)
    relevance = max(candidate.relevance for candidate in candidates)
    return 10 * similarity + 0.15 * margin + 0.1 * relevance


def _repeats(excerpt: Excerpt, others: list[Excerpt]) -> bool:
    return any(excerpt.text in other.text or other.text in excerpt.text for other in others)


def _choose(candidates: list[Candidate], most: int) -> list[Excerpt]:
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    if not ranked or _evidence(ranked) < ENOUGH_EVIDENCE:
        return []
    chosen: list[Excerpt] = []
    for candidate in ranked:
        if len(chosen) == most or candidate.score < ranked[0].score - NEARLY_AS_GOOD:
            break
        excerpt = in_context(candidate.excerpt)
        repeats = _repeats(excerpt, chosen)
        if not chosen or not (repeats or sum(len(each.text) for each in [*chosen, excerpt]) > LONGEST_ANSWER):
            chosen.append(excerpt)
    return chosen
