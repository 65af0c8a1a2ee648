"""The subject of a follow-up: the passage that the last answer on its topic came from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from knowledge.index.bm25 import bm25_search
from knowledge.index.corpus import Corpus
from knowledge.models import Chunk
from knowledge.retrieval.context_expansion import expand_context
from knowledge.retrieval.followups import Message, Section
from knowledge.retrieval.loading import load_chunks, passage_of
from knowledge.retrieval.passages import Passage
from knowledge.text.keywords import weighted_keywords
from knowledge.text.terms import terms_of

PLACES = 3  # The subject is among this many first passages, which every writer gets.
DOCUMENT_SCORE, SECTION_SCORE = 0.4, 0.6
COMPARED = 8  # Chunks that an answer's text is compared with.
MIN_SHARED = 0.5  # Of an answer's terms, for a chunk to be its source.


def source_of(answer: Message, question: str, corpus: Corpus) -> Chunk | None:
    """Return the first chunk in the corpus that the answer cites, or else the one that its text matches, if any."""
    for extraction_id, offset in answer.cited or ():
        holding = corpus.chunks.filter(extraction=extraction_id, end__gt=offset).order_by("position")
        if chunks := load_chunks(corpus.chunks, list(holding.values_list("pk", flat=True)[:1])):
            return chunks[0]
    if answer.cited == () or not (said := set(terms_of(answer.prose))):
        return None
    best, _ = bm25_search(corpus, weighted_keywords(f"{question} {answer.prose}"), COMPARED)
    chunks = load_chunks(corpus.chunks, list(best))
    shared = {chunk: len(said.intersection(terms_of(chunk.searchable_text))) / len(said) for chunk in chunks}
    likely = [chunk for chunk in chunks if shared[chunk] >= MIN_SHARED]
    return max(likely, key=lambda chunk: shared[chunk] * best[chunk.pk], default=None)


def subject_scores(subject: Section, chunk_ids: list[int]) -> dict[int, float]:
    """Return a score like a lookup's for each of these chunks that is in the subject's document."""
    rows = Chunk.objects.filter(pk__in=chunk_ids, extraction=subject.extraction_id).values_list("pk", "headings")
    return {pk: SECTION_SCORE if headings == subject.headings else DOCUMENT_SCORE for pk, headings in rows}


def subject_among(passages: Sequence[Passage], chunk: Chunk) -> Passage | None:
    """Return the chunk's passage if it is one of the first three."""
    return next((each for each in passages[:PLACES] if _holds(each, chunk) and not each.is_sibling), None)


def with_subject(passages: Sequence[Passage], chunk: Chunk, follow_run_ons: bool) -> list[Passage]:
    """Return the passages with the chunk's among the first three, unless the question names another document."""
    found = next((each for each in passages if _holds(each, chunk)), None)
    if found and (found.is_sibling or found in passages[:PLACES]):
        return list(passages)
    subject = found or expand_context([passage_of(chunk)], 1, follow_run_ons)[0]
    others = [each for each in passages if not each.lies_within(subject)]
    ahead = [each for each in others[: PLACES - 1] if not each.is_sibling]
    final = (ahead or passages[:1])[-1].scores.final  # Callers expect the scores to fall.
    return [*ahead, replace(subject, scores=replace(subject.scores, final=final)), *others[len(ahead) :]]


def off_topic_last(passages: Sequence[Passage], chunk: Chunk, topic: set[str]) -> list[Passage]:
    """Rank as siblings the passages of other documents that have none of the topic's terms: "it" is not in them."""

    def is_off_topic(passage: Passage) -> bool:
        is_elsewhere = passage.extraction_id != chunk.extraction_id
        return is_elsewhere and topic.isdisjoint(terms_of(f"{passage.place} {passage.text}"))

    marked = (replace(each, is_sibling=True) if topic and is_off_topic(each) else each for each in passages)
    ranked = sorted(marked, key=lambda each: each.is_sibling)
    finals = accumulate((each.scores.final for each in ranked), min)
    return [replace(each, scores=replace(each.scores, final=final)) for each, final in zip(ranked, finals, strict=True)]


def _holds(passage: Passage, chunk: Chunk) -> bool:
    """Return whether the passage has most of the chunk. It may have lost its overlap with a better one."""
    overlap = min(passage.end, chunk.end) - max(passage.start, chunk.start)
    return passage.extraction_id == chunk.extraction_id and 2 * overlap >= chunk.end - chunk.start
