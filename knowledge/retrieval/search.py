import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy
from django.utils.translation import gettext

from knowledge.index import bm25
from knowledge.index.corpus import Corpus
from knowledge.index.embedding_models import active_space, embedder_of, local_rerankers, reranker_of
from knowledge.index.vectors import nearest, vector_search
from knowledge.models import Chunk
from knowledge.retrieval import context_expansion, fusion, query_expansion
from knowledge.retrieval.cascade_reranking import cascade_logits
from knowledge.retrieval.followups import Query
from knowledge.retrieval.loading import load_chunks, passage_of
from knowledge.retrieval.options import Options, live_options
from knowledge.retrieval.passages import Passage, Scores
from knowledge.retrieval.past_versions import match_retired
from knowledge.retrieval.scope import Scope, extractions_in
from knowledge.retrieval.title_mentions import documents_named_in
from knowledge.text.languages import is_foreign
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.inference.presets import ENGLISH
from ragsite.inference.rerankers import LocalReranker
from ragsite.text import clean

MOST_RESULTS = 100
LONGEST_QUESTION = 4000
CANDIDATES = 100  # From each of vectors and keywords.
NAMED_BY_QUESTION, NAMED_BY_PASSAGE = 1.0, 5.0  # Added to the final score.
NAMING_PASSAGES, NAMES_EACH = 2, 3
NEW_TOPIC = 0.05  # Closeness to the last turn.
# For documents in a language that the models do not know.
FOREIGN_VECTOR_WEIGHT = 0.1


@dataclass
class Trace:
    """How a search went, for the playground."""

    wants_all_candidates: bool = False
    candidates: list[Passage] = field(default_factory=list)
    repeats: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    timings: dict[str, int] = field(default_factory=dict)  # Milliseconds.

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.timings[stage] = round(1000 * (time.monotonic() - started))


def checked_question(text: str) -> str:
    question = clean(text).strip()
    if not question:
        raise UserError(gettext("The question is empty."))
    if len(question) > LONGEST_QUESTION:
        raise UserError(
            gettext("The question is longer than the limit of {longest_question:,} characters.").format(
                longest_question=LONGEST_QUESTION
            )
        )
    return question


def search(
    reader: Reader,
    query: Query | str,
    k: int,
    scope: Scope | None = None,
    options: Options | None = None,
    trace: Trace | None = None,
) -> list[Passage]:
    """The `k` best passages that `reader` may read, best first."""
    if not 1 <= k <= MOST_RESULTS:
        raise UserError(
            gettext("The number of results must be between 1 and {most_results}.").format(most_results=MOST_RESULTS)
        )
    trace = trace or Trace()
    with trace.timed("scope"):
        corpus = Corpus(extractions_in(scope or Scope(), reader))
    if not corpus.size:
        return []
    query = Query.of(clean(query)) if isinstance(query, str) else query
    is_past = bool(scope and scope.as_of)
    return _Search(corpus, query, options or live_options(), trace).run(k, is_past)


def warm_up() -> None:
    """Loads the models, so that the first question does not wait for them."""
    space = active_space()
    if not space.is_remote:  # A server that is down must not keep Ragsite from starting.
        embedder_of(space)
    for reranker in local_rerankers(space):
        reranker.score("question", ["passage"])


class _Search:
    def __init__(self, corpus: Corpus, query: Query, options: Options, trace: Trace) -> None:
        self.chunks, self.corpus, self.query, self.options, self.trace = corpus.chunks, corpus, query, options, trace
        self.space = active_space()
        self.embedder, self.reranker = embedder_of(self.space), reranker_of(self.space)

    def run(self, k: int, is_past: bool) -> list[Passage]:
        trace = self.trace
        if self.options.query_expansion:
            with trace.timed("wording"):
                self._mend_wording()
        self._first_stage(is_past)
        ids, needed = list(self.fused), max(2 * k, self.options.reranked + k)
        if not (found := load_chunks(self.chunks, ids[:needed])):
            return []
        with trace.timed("rerank"):
            passages = self._reranked(found)
        if self.options.title_mentions:
            with trace.timed("names"):
                passages = self._with_named_documents(passages)
        with trace.timed("shaping"):
            distinct = context_expansion.without_repeats(passages) if self.options.deduplication else passages
            trace.candidates = passages
            trace.repeats = {each.chunk_id for each in passages} - {each.chunk_id for each in distinct}
            shaped = context_expansion.expand_context(distinct, k, self.options.context_expansion)
        if trace.wants_all_candidates:  # Only now, so that asking for them changes no ranking.
            ranked = {each.chunk_id for each in passages}
            rest = load_chunks(self.chunks, [pk for pk in ids[needed:] if pk not in ranked])
            trace.candidates = [*passages, *self._following(passages, rest)]
        return shaped

    def _mend_wording(self) -> None:
        typed = self.query.own_words
        mended = query_expansion.without_typos(typed, self.corpus, self.embedder.tokens)
        if forms := query_expansion.other_forms(mended, self.corpus, self.embedder.tokens):
            mended = f"{mended} ({', '.join(forms)})"
        if mended != typed:
            self.query = replace(self.query, text=self.query.text.removesuffix(typed) + mended, own_words=mended)
            self.trace.notes.append(gettext("Read as: {mended}").format(mended=mended))

    def _first_stage(self, is_past: bool) -> None:
        with self.trace.timed("embedding"):
            texts, weights = zip(*self.query.weighted_texts(), strict=True)
            vectors = self.embedder.embed_queries(texts)
            if self._changes_topic(vectors):
                self.query, weights = Query.of(self.query.text), (1.0, *[0.0] * (len(vectors) - 1))
                self.trace.notes.append(gettext("The topic has changed, so the conversation was left out."))
            self.vector = numpy.dot(weights, vectors)
        with self.trace.timed("keywords"):
            terms = self.query.weighted_terms()
            self.by_keyword, by_document = bm25.bm25_search(self.corpus, terms, CANDIDATES)
        with self.trace.timed("vectors"):
            similarities = vector_search(self.corpus, self.space, self.vector, CANDIDATES)
            if is_past:
                similarities |= match_retired(self.chunks, list(self.by_keyword), self.space, self.vector)
            self.by_vector = {pk: self.embedder.closeness(similarity) for pk, similarity in similarities.items()}
        rows = Chunk.objects.filter(pk__in=[*self.by_vector, *self.by_keyword])
        facts = {row[0]: row[1:] for row in rows.values_list("pk", "extraction", "extraction__language")}
        self._mind_language([facts[pk][1] for pk in list(self.by_keyword)[:5] if pk in facts])
        in_document = {pk: by_document.get(extraction, 0.0) for pk, (extraction, _) in facts.items()}
        shares = (self.options.vector_weight, self.options.document_weight)
        self.fused = fusion.fuse(self.by_vector, self.by_keyword, in_document, *shares)

    def _changes_topic(self, vectors: list[Any]) -> bool:
        """The question stands alone, and is about nothing that the last turn was."""
        query, (own, *others) = self.query, vectors
        nearest_turn = max((self.embedder.closeness(float(own @ other)) for other in others), default=1)
        return query.text == query.own_words and not query.imagined_answer and nearest_turn < NEW_TOPIC

    def _mind_language(self, languages: list[str]) -> None:
        """By the best keyword hits, since a question is too short to show its language."""
        if not self.options.language_weighting or sum(map(is_foreign, languages)) * 2 <= len(languages):
            return
        if self.embedder.is_english_only:
            self.options = replace(self.options, vector_weight=min(self.options.vector_weight, FOREIGN_VECTOR_WEIGHT))
            self.trace.notes.append(gettext("The documents are not in English, so keywords lead."))
        if self.reranker == LocalReranker(ENGLISH.reranker):
            self.options = replace(self.options, reranked=0)

    def _reranked(self, found: list[Chunk]) -> list[Passage]:
        best, rest = found[: self.options.reranked], found[self.options.reranked :]
        logits = self._logits(best)
        measured = best or found[:20]
        self.blend = fusion.Blend.of([self.fused[chunk.pk] for chunk in measured], logits, self.options.rerank_weight)
        passages = [self._passage(chunk, logit) for chunk, logit in zip(best, logits, strict=True)]
        return _best_first([*passages, *self._following(passages, rest)])

    def _following(self, ranked: list[Passage], rest: list[Chunk]) -> list[Passage]:
        """What was not reranked follows in first-stage order."""
        if not (ranked and rest):
            return [self._passage(chunk, None) for chunk in rest]
        drop = min(each.scores.final for each in ranked) - 1 - self.fused[rest[0].pk]
        return [self._passage(chunk, None, drop + self.fused[chunk.pk]) for chunk in rest]

    def _with_named_documents(self, passages: list[Passage]) -> list[Passage]:
        """An answer often lies in a document that the question names, or that the best passage refers to."""
        done = documents_named_in(self.query.own_words, self.corpus)[:NAMES_EACH]
        passages = self._raised(passages, done, NAMED_BY_QUESTION, ceiling=float("inf"))
        leaders = passages[:NAMING_PASSAGES]
        done += [leader.extraction_id for leader in leaders]
        for leader in leaders:
            named = [pk for pk in documents_named_in(leader.body, self.corpus) if pk not in done]
            ranks = {each.extraction_id: rank for rank, each in reversed(list(enumerate(passages)))}
            named = sorted(named, key=lambda pk: ranks.get(pk, len(passages)))[:NAMES_EACH]
            passages = self._raised(passages, named, NAMED_BY_PASSAGE, ceiling=leaders[-1].scores.final - 0.01)
            done += named
        return passages

    def _raised(self, passages: list[Passage], extractions: list[int], credit: float, ceiling: float) -> list[Passage]:
        """With credit for the best passage of each of these, which is fetched if search did not find it."""
        by_id = {each.chunk_id: each for each in passages}
        for extraction in extractions:
            best = next((each for each in passages if each.extraction_id == extraction), None)
            if best is None or (best.scores.rerank is None and self.options.reranked):
                own = self.chunks.filter(extraction=extraction)
                ids = [best.chunk_id] if best else [pk for pk, _ in nearest(own, self.space, self.vector)[:1]]
                if not (found := load_chunks(own, ids)):
                    continue
                best = self._passage(found[0], self._logits(found)[0] if self.options.reranked else None)
            final = max(best.scores.final, min(best.scores.final + credit, ceiling))
            scores = replace(best.scores, final=final, named=round(final - best.scores.final, 2))
            by_id[best.chunk_id] = replace(best, scores=scores)
        return _best_first(list(by_id.values()))

    def _logits(self, chunks: list[Chunk]) -> list[float]:
        texts = [chunk.searchable_text for chunk in chunks]
        fused = [self.fused.get(chunk.pk, 0.0) for chunk in chunks]
        return cascade_logits(self.reranker, self.query.text, texts, fused, self.options)

    def _passage(self, chunk: Chunk, logit: float | None, final: float | None = None) -> Passage:
        fused = self.fused.get(chunk.pk, 0.0)
        final = self.blend(fused, logit) if final is None else final
        return passage_of(
            chunk, Scores(self.by_vector.get(chunk.pk), self.by_keyword.get(chunk.pk), fused, logit, final)
        )


def _best_first(passages: list[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: -passage.scores.final)
