"""Finds near-duplicates and contradictions. Each document is compared once, with its neighbours in the vector index."""

import logging
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy
from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import BinaryField, Exists, Func, OuterRef, QuerySet
from django.db.models.functions import Left

from chat.actions.health import record_contradiction, record_duplicates
from chat.checking import facts
from chat.checking.conflicts import are_about_one_case, seem_to_conflict, statement_of
from chat.models import ComparedExtraction
from chat.writers.excerpts import Excerpt, excerpts_of
from knowledge.access import searchable_documents
from knowledge.index.corpus import Corpus
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.index.vectors import similarities
from knowledge.models import Chunk, Document, Embedding, EmbeddingSpace, Extraction, Status
from knowledge.retrieval.backends import corpus_in
from knowledge.retrieval.loading import load_chunks, passage_of, with_surroundings
from knowledge.retrieval.scope import Scope
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.errors import Outage, SetupError

logger = logging.getLogger(__name__)

BATCH_SIZE = 200
MAX_CHUNKS = 2000  # Of one document.
MAX_PROBES, HITS_PER_PROBE = 24, 10  # Searches of the index for one document.
MAX_NEIGHBOURS = 8
MIN_CLOSENESS = 0.5  # The embedder's, between two passages.
OPENING_CHARS = 1000  # Within which a contract names its parties.
_CONTRACT = re.compile(r"\bthis (?:agreement|contract|lease|deed)\b", re.I)

COMPARED_CHARS, SHINGLE_WORDS = 200_000, 3
MIN_OVERLAP = 0.8  # The Jaccard similarity of near-duplicates' shingles.
MAX_DUPLICATES = 3  # For one document, so that a hundred copies do not make five thousand pairs.

MAX_PASSAGE_PAIRS = 40  # With each neighbour.
# The share of the longer sentence's terms that the other must have. It is stricter than in an answer, where the
# question shows that both are about one thing.
MIN_TERM_OVERLAP = 0.6
MAX_RIVALS = 2  # A sentence that more documents give otherwise is a field of a form, such as an invoice's total.
MAX_JUDGED = 12  # Pairs of sentences, for one document.

# A header of four bytes and then half-precision floats, which is far quicker to read than their text.
_VECTOR_BYTES = Func("vector", function="halfvec_send", output_field=BinaryField())

Rivals = tuple[Excerpt, Excerpt]


@dataclass(frozen=True)
class _Embedded:
    extraction_id: int
    chunk_ids: list[int]
    vectors: Any  # A unit row for each chunk.


def uncompared_documents(reader: Reader) -> QuerySet[Document]:
    """Return the documents in search that have their vectors and have yet to be compared."""
    compared = ComparedExtraction.objects.filter(extraction=OuterRef("live_extraction"))
    embedded = Embedding.objects.filter(chunk__extraction=OuterRef("live_extraction"), space__is_active=True)
    documents = searchable_documents(reader).filter(~Exists(compared), Exists(embedded))
    return documents if settings.COMPARES_DOCUMENTS else documents.none()


def compare_documents(seconds: float) -> bool:
    """Compare the newest waiting documents for about this long. Return whether to go on at once."""
    if Extraction.objects.filter(status=Status.PROCESSING).exists():  # Someone is waiting for those.
        return False
    # One that returns to search is compared again, with those that came while it was away.
    in_search = searchable_documents(OPERATOR).filter(live_extraction=OuterRef("extraction"))
    ComparedExtraction.objects.filter(~Exists(in_search)).delete()
    newest = uncompared_documents(OPERATOR).order_by("-live_extraction")
    if not (waiting := list(newest.values_list("live_extraction", flat=True)[:BATCH_SIZE])):
        return False
    space, corpus, deadline = active_space(), corpus_in(Scope(), OPERATOR), time.monotonic() + seconds
    for extraction_id in waiting:
        try:
            _compare(extraction_id, corpus, space)
        except (DatabaseError, Outage, SetupError):
            raise
        except Exception:  # One odd document must not hold up all the others.
            logger.exception("Extraction %s could not be compared", extraction_id)
        ComparedExtraction.objects.get_or_create(extraction_id=extraction_id)
        if time.monotonic() > deadline:
            return True
    return len(waiting) == BATCH_SIZE


def _compare(extraction_id: int, corpus: Corpus, space: EmbeddingSpace) -> None:
    if not (own := _embedded(extraction_id, space)):
        return
    if not (nearest := _neighbours(own, corpus, space)):
        return
    extractions = Extraction.objects.filter(pk__in=[extraction_id, *nearest])
    texts = defaultdict(str, extractions.values_list("pk", Left("text", COMPARED_CHARS)))
    neighbours = {pk: texts[pk] for pk in nearest if not _have_other_parties(texts[extraction_id], texts[pk])}
    for other, overlap in islice(_duplicates(texts[extraction_id], neighbours), MAX_DUPLICATES):
        record_duplicates(extraction_id, other, overlap)
    rivals = [
        each for other in neighbours if (theirs := _embedded(other, space)) for each in _rivals(own, theirs, space)
    ]
    for one, other_excerpt in _without_form_fields(rivals)[:MAX_JUDGED]:
        if are_about_one_case(one, other_excerpt):
            record_contradiction([statement_of(one), statement_of(other_excerpt)])


def _embedded(extraction_id: int, space: EmbeddingSpace) -> _Embedded | None:
    stored = Embedding.objects.filter(space=space, chunk__extraction=extraction_id).order_by("chunk__position")
    if not (rows := list(stored.values_list("chunk", _VECTOR_BYTES)[:MAX_CHUNKS])):
        return None
    vectors = numpy.array([numpy.frombuffer(data, ">f2", offset=4) for _, data in rows], "f4")
    norms = numpy.linalg.norm(vectors, axis=1, keepdims=True)
    return _Embedded(extraction_id, [chunk for chunk, _ in rows], vectors / numpy.maximum(norms, 1e-9))


def _neighbours(own: _Embedded, corpus: Corpus, space: EmbeddingSpace) -> list[int]:
    """Return the extractions with the nearest passages, best first. Adjacent chunks of a long one share a probe."""
    embedder, own_ids, hits = embedder_of(space), set(own.chunk_ids), dict[int, float]()
    for part in numpy.array_split(own.vectors, min(MAX_PROBES, len(own.vectors))):
        if (probe := part.mean(axis=0)).any():
            candidates = [pk for pk in corpus.vector_candidates(space, probe) if pk not in own_ids]
            for pk, cosine in similarities(candidates, space, probe, HITS_PER_PROBE).items():
                hits[pk] = max(hits.get(pk, 0), embedder.closeness(cosine))
    near = Chunk.objects.filter(pk__in=[pk for pk in hits if hits[pk] >= MIN_CLOSENESS])
    best = defaultdict[int, float](float)
    for pk, extraction in near.exclude(extraction=own.extraction_id).values_list("pk", "extraction"):
        best[extraction] = max(best[extraction], hits[pk])
    return sorted(best, key=lambda extraction: (-best[extraction], extraction))[:MAX_NEIGHBOURS]


def _have_other_parties(one: str, other: str) -> bool:
    """Return whether both texts are contracts, and each opens with a name that the other lacks."""
    return all(
        _CONTRACT.search(ours) and facts.unknown_names(ours[:OPENING_CHARS].rpartition(" ")[0], theirs)
        for ours, theirs in ((one, other), (other, one))
    )


def _duplicates(text: str, neighbours: dict[int, str]) -> Iterator[tuple[int, float]]:
    ours = _shingles(text)
    for other, their_text in neighbours.items():
        theirs = _shingles(their_text)
        if ours and (overlap := len(ours & theirs) / len(ours | theirs)) >= MIN_OVERLAP:
            yield other, overlap


def _shingles(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return set(zip(*(words[offset:] for offset in range(min(SHINGLE_WORDS, len(words)))), strict=False))


def _rivals(own: _Embedded, other: _Embedded, space: EmbeddingSpace) -> Iterator[Rivals]:
    """Yield the sentences of two documents that have much the same words but other facts."""
    pairs = _nearest_passages(own, other, space)
    chunks = load_chunks(Chunk.objects.all(), list({pk for pair in pairs for pk in pair}))
    passages = with_surroundings(list(map(passage_of, chunks))) if chunks else []
    excerpts = {passage.chunk_id: excerpts_of(index, passage) for index, passage in enumerate(passages)}
    terms = {each: facts.topic_terms(each.prose) for listed in excerpts.values() for each in listed}
    for our_chunk, their_chunk in pairs:
        ours, theirs = excerpts.get(our_chunk, []), excerpts.get(their_chunk, [])
        shared = {each.text for each in ours} & {each.text for each in theirs}
        for one, rival in product(ours, theirs):
            needed = max(2, MIN_TERM_OVERLAP * max(len(terms[one]), len(terms[rival])))
            is_alike = len(terms[one] & terms[rival]) >= needed and shared.isdisjoint([one.text, rival.text])
            if is_alike and seem_to_conflict(one, rival, f"{one.prose} {rival.prose}", [*ours, *theirs]):
                yield one, rival


def _nearest_passages(own: _Embedded, other: _Embedded, space: EmbeddingSpace) -> list[tuple[int, int]]:
    """Pair each chunk of either with its nearest in the other, nearest first, leaving out those with the same text."""
    cosines, embedder = own.vectors @ other.vectors.T, embedder_of(space)
    nearest = {*enumerate(cosines.argmax(axis=1)), *((row, col) for col, row in enumerate(cosines.argmax(axis=0)))}
    close = [place for place in nearest if embedder.closeness(float(cosines[place])) >= MIN_CLOSENESS]
    close.sort(key=lambda place: (-cosines[place], place))
    pairs = [(own.chunk_ids[row], other.chunk_ids[column]) for row, column in close]
    texts = dict(Chunk.objects.filter(pk__in={pk for pair in pairs for pk in pair}).values_list("pk", "text"))
    return [(ours, theirs) for ours, theirs in pairs if texts.get(ours) != texts.get(theirs)][:MAX_PASSAGE_PAIRS]


def _without_form_fields(rivals: list[Rivals]) -> list[Rivals]:
    """Drop repeats, which overlapping chunks cause, and the sentences that many documents fill in differently."""
    distinct = {(one.span, other.passage.extraction_id, other.span): (one, other) for one, other in rivals}
    counts = Counter(span for span, _ in {(one.span, other.text) for one, other in rivals})
    return [(one, other) for one, other in distinct.values() if counts[one.span] <= MAX_RIVALS]
