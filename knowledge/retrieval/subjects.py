"""The subject of a follow-up: the passage that the last answer on its topic came from."""

from collections.abc import Sequence
from dataclasses import replace

from knowledge.index.bm25 import bm25_search
from knowledge.index.corpus import Corpus
from knowledge.models import Chunk
from knowledge.retrieval.context_expansion import expand_context
from knowledge.retrieval.followups import MAX_BACKGROUND, Message
from knowledge.retrieval.loading import UNRANKED, load_chunks, passage_of
from knowledge.retrieval.passages import Passage
from knowledge.text.keywords import weighted_keywords
from knowledge.text.terms import terms_of

LAST_PLACE = 2  # The subject is among the first three passages, which every writer gets.
COMPARED = 8  # Chunks that an answer's text is compared with.
MIN_SHARED = 0.5  # Of an answer's terms, for a chunk to be its source.


def source_of(answer: Message, question: str, corpus: Corpus) -> Chunk | None:
    """Return the first chunk in the corpus that the answer cites, or else the one that its text matches, if any."""
    for extraction_id, offset in answer.cited:
        holding = corpus.chunks.filter(extraction=extraction_id, end__gt=offset).order_by("position")
        if chunks := load_chunks(corpus.chunks, list(holding.values_list("pk", flat=True)[:1])):
            return chunks[0]
    text = answer.content[:MAX_BACKGROUND]
    if not (said := set(terms_of(text))):
        return None
    best, _ = bm25_search(corpus, weighted_keywords(f"{question} {text}"), COMPARED)
    chunks = load_chunks(corpus.chunks, list(best))
    shared = {chunk: len(said.intersection(terms_of(chunk.searchable_text))) / len(said) for chunk in chunks}
    likely = [chunk for chunk in chunks if shared[chunk] >= MIN_SHARED]
    return max(likely, key=lambda chunk: shared[chunk] * best[chunk.pk], default=None)


def with_subject(passages: Sequence[Passage], chunk: Chunk, follow_run_ons: bool) -> tuple[list[Passage], Passage]:
    """Return the passages with the chunk's among the first three, and that passage."""
    ranked = list(passages)

    def overlap(passage: Passage) -> int:
        is_same = passage.extraction_id == chunk.extraction_id
        return min(passage.end, chunk.end) - max(passage.start, chunk.start) if is_same else 0

    subject = max(ranked, key=overlap)
    if 2 * overlap(subject) < chunk.end - chunk.start:
        [subject] = expand_context([passage_of(chunk, UNRANKED)], 1, follow_run_ons)
    place = min(ranked.index(subject) if subject in ranked else len(ranked), LAST_PLACE)
    others = [each for each in ranked if not each.lies_within(subject)]
    if subject not in ranked[: LAST_PLACE + 1]:  # Callers expect the scores to fall.
        subject = replace(subject, scores=replace(subject.scores, final=ranked[place - 1].scores.final))
    subject = replace(subject, is_sibling=False)
    return [*others[:place], subject, *others[place:]], subject
