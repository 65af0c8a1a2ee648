from django.db.models import QuerySet

from knowledge.chunking import searchable_text
from knowledge.encoders import rerank
from knowledge.models import Chunk, Extraction
from knowledge.retrieval import fusion, keywords
from knowledge.retrieval.passages import Passage, Scores
from knowledge.retrieval.scope import Scope, chunks_in
from knowledge.retrieval.vectors import match_vectors
from knowledge.spaces import active_space, embedder_of
from ragsite.accounts.identity import Reader
from ragsite.errors import Refusal
from ragsite.text import clean

MOST_RESULTS = 100
LONGEST_QUESTION = 4000
CANDIDATES = 100
RERANKED = 20


def checked_question(text: str) -> str:
    question = clean(text).strip()
    if not question:
        raise Refusal("The question is empty.")
    if len(question) > LONGEST_QUESTION:
        raise Refusal(f"The question is longer than the limit of {LONGEST_QUESTION:,} characters.")
    return question


def search(reader: Reader, query: str, k: int, scope: Scope | None = None) -> list[Passage]:
    """The `k` best passages that `reader` may read, best first."""
    if not 1 <= k <= MOST_RESULTS:
        raise Refusal(f"The number of results must be between 1 and {MOST_RESULTS}.")
    query = clean(query)
    chunks = chunks_in(scope or Scope(), reader)
    corpus = keywords.measure(chunks)
    if not corpus.size:
        return []
    space = active_space()
    embedder = embedder_of(space)
    [vector] = embedder.embed([query], space.query_prefix)
    similarities = match_vectors(chunks, corpus.size, space, vector, CANDIDATES)
    by_vector = {chunk_id: embedder.closeness(similarity) for chunk_id, similarity in similarities.items()}
    by_keyword = keywords.match_keywords(chunks, corpus, query, CANDIDATES)
    fused = fusion.fuse(by_vector, by_keyword)

    found = _load(chunks, list(fused)[: max(k, RERANKED)])
    if not found:
        return []
    best, rest = found[:RERANKED], found[RERANKED:]
    logits = rerank(query, [searchable_text(chunk.context, chunk.table_header, chunk.text) for chunk in best])
    finals = fusion.blend([fused[chunk.pk] for chunk in best], logits)
    # What was not reranked follows in first-stage order.
    finals += [min(finals) - 1 + fused[chunk.pk] for chunk in rest]
    passages = [
        _passage(chunk, Scores(by_vector.get(chunk.pk), by_keyword.get(chunk.pk), fused[chunk.pk], logit, final))
        for chunk, logit, final in zip(found, [*logits, *[None] * len(rest)], finals, strict=True)
    ]
    return sorted(passages, key=lambda passage: -passage.scores.final)[:k]


def warm_up() -> None:
    """Loads the models, so that the first question does not wait for them."""
    embedder_of(active_space())
    rerank("question", ["passage"])


def _load(chunks: QuerySet[Chunk], ids: list[int]) -> list[Chunk]:
    rows = chunks.select_related("extraction__version__document")
    by_id = rows.defer("terms", "extraction__page_starts", *Extraction.bulky_fields("extraction")).in_bulk(ids)
    return [by_id[chunk_id] for chunk_id in ids if chunk_id in by_id]  # One may have just been withdrawn.


def _passage(chunk: Chunk, scores: Scores) -> Passage:
    version = chunk.extraction.version
    return Passage(
        chunk_id=chunk.pk,
        extraction_id=chunk.extraction_id,
        document_id=version.document_id,
        filename=version.document.filename,
        version=version.number,
        title=chunk.extraction.title,
        headings=tuple(chunk.headings),
        page=chunk.page,
        start=chunk.start,
        end=chunk.end,
        body=chunk.text,
        table_header=chunk.table_header,
        scores=scores,
    )
