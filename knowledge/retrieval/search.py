"""The search pipeline: query expansion, hybrid search, fusion, reranking, title mentions and postprocessing.

Query rewriting, HyDE and query decomposition come before it, in `chat.answering.retrieval`.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy
from django.db.models import F
from django.utils.translation import gettext

from knowledge.index.corpus import Corpus
from knowledge.index.embedding_models import active_space, embedder_of, local_rerankers, reranker_of
from knowledge.index.vectors import nearest, similarities, vector_search
from knowledge.models import Chunk
from knowledge.retrieval import fusion, query_expansion
from knowledge.retrieval.backends import corpus_in, corpus_of_extraction
from knowledge.retrieval.cascade_reranking import cascade_logits
from knowledge.retrieval.context_expansion import expand_context
from knowledge.retrieval.deduplication import deduplicate
from knowledge.retrieval.followups import Query
from knowledge.retrieval.loading import load_chunks, passage_of
from knowledge.retrieval.lookups import Lookup
from knowledge.retrieval.named_document import WITHIN_DOCUMENT, led_by_named_document
from knowledge.retrieval.options import Options, live_options
from knowledge.retrieval.passages import Passage, Scores, best_first
from knowledge.retrieval.past_versions import match_past_versions
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.siblings import named_leader
from knowledge.retrieval.subjects import subject_scores
from knowledge.retrieval.title_mentions import mentioned_documents
from knowledge.text.languages import is_foreign
from knowledge.text.scripts import is_in_these_scripts
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.inference.embedders import Vector
from ragsite.inference.presets import ENGLISH
from ragsite.inference.rerankers import LocalReranker
from ragsite.runtime.database import IsAmong, array_literal
from ragsite.text import clean

MAX_RESULTS = 100
MAX_QUESTION_LENGTH = 4000
CANDIDATES = 100  # From each of vector search and BM25.
LOOKED_UP = 20  # Further candidates by vector, from among the best matches of a lookup.
NEAR_SUBJECT = 5  # Further candidates by vector, from the document that a follow-up is about.
LOOKUP_BOOST = 2.0  # The weight of a lookup in the final score, since neither model knows names or numbers.
QUESTION_MENTION_BOOST, PASSAGE_MENTION_BOOST = 1.0, 5.0  # Added to the final score.
MENTIONING_PASSAGES, MENTIONS_PER_TEXT = 2, 3
MIN_TOPIC_CLOSENESS = 0.05  # Between a question and the last turn.
FOREIGN_VECTOR_WEIGHT = 0.1  # For documents in a language that the embedder does not know.
UNKNOWN_SCRIPT_VECTOR_WEIGHT = 0.01  # It only breaks ties.


@dataclass
class Trace:
    """A record of one search, for the playground and for evaluation."""

    wants_all_candidates: bool = False
    candidates: list[Passage] = field(default_factory=list)
    repeats: set[int] = field(default_factory=set)  # The chunks that deduplication dropped.
    corrections: dict[str, str] = field(default_factory=dict)  # Of typos.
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
    if len(question) > MAX_QUESTION_LENGTH:
        message = gettext("The question is longer than the limit of {limit:,} characters.")
        raise UserError(message.format(limit=MAX_QUESTION_LENGTH))
    return question


def search(
    reader: Reader,
    query: Query | str,
    k: int,
    scope: Scope | None = None,
    options: Options | None = None,
    trace: Trace | None = None,
) -> list[Passage]:
    """Return the `k` best passages that `reader` may read, best first."""
    if not 1 <= k <= MAX_RESULTS:
        raise UserError(gettext("The number of results must be between 1 and {limit}.").format(limit=MAX_RESULTS))
    trace = trace or Trace()
    with trace.timed("scope"):
        corpus = corpus_in(scope or Scope(), reader)
    if not corpus.size:
        return []
    query = Query.of(clean(query)) if isinstance(query, str) else query
    is_past = bool(scope and scope.as_of)
    return _Search(corpus, query, options or live_options(), trace).run(k, is_past)


def warm_up() -> None:
    """Load the models, so that the first question does not wait for them."""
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
        if not (passages := self.ranked(k, is_past)):
            return []
        if leader := named_leader(passages, self.lookup):
            with trace.timed("named document"):
                within = partial(self._search_within, k=k, is_past=is_past)
                passages = led_by_named_document(passages, leader, self.lookup, list(self.fused), within)
            if passages[-1].is_sibling:
                trace.notes.append(gettext("The question names a document, so others of its form rank last."))
        with trace.timed("postprocessing"):
            distinct = deduplicate(passages) if self.options.deduplication else passages
            results = expand_context(distinct, k, self.options.context_expansion)
        ranked = {each.chunk_id for each in passages}
        trace.candidates, trace.repeats = passages, ranked - {each.chunk_id for each in distinct}
        if trace.wants_all_candidates:  # Only now, so that asking for them changes no ranking.
            rest = load_chunks(self.chunks, [pk for pk in list(self.fused)[self._needed(k) :] if pk not in ranked])
            trace.candidates = [*passages, *self._rank_below(passages, rest)]
        return results

    def ranked(self, k: int, is_past: bool) -> list[Passage]:
        """Return the candidates for `k` results, best first."""
        trace = self.trace
        if self.options.query_expansion:
            with trace.timed("query expansion"):
                self._expand_query()
        with trace.timed("embedding"):
            self.vector = self._embed_query()
        with trace.timed("keywords"):
            self.lookup = Lookup(self.corpus, self.query, self.embedder.tokens, self.options.lookups)
            self.by_keyword, by_document = self.lookup.keyword_scores(CANDIDATES)
        with trace.timed("vectors"):
            self.by_vector = self._vector_search(is_past)
        self.fused = self._fuse(by_document)
        if not (chunks := load_chunks(self.chunks, list(self.fused)[: self._needed(k)])):
            return []
        with trace.timed("rerank"):
            passages = self._rerank(chunks)
        if self.options.title_mentions:
            with trace.timed("title mentions"):
                passages = self._boost_title_mentions(passages)
        return passages

    def _needed(self, k: int) -> int:
        return max(2 * k, self.options.reranked + k)

    def _expand_query(self) -> None:
        typed = self.query.own_words
        expanded = query_expansion.correct_typos(typed, self.corpus, self.embedder.tokens)
        pairs = zip(*(re.findall(r"\w+", each) for each in (typed, expanded)), strict=False)
        self.trace.corrections = {word: corrected for word, corrected in pairs if word != corrected}
        if forms := query_expansion.acronym_variants(expanded, self.corpus, self.embedder.tokens):
            expanded = f"{expanded} ({', '.join(forms)})"
        if expanded != typed:
            text = re.sub(re.escape(typed), lambda _: expanded, self.query.text, count=1, flags=re.I)
            self.query = replace(self.query, text=text, own_words=expanded)
            self.trace.notes.append(gettext("Read as: {query}").format(query=expanded))

    def _embed_query(self) -> Vector:
        """Return the weighted sum of the vectors of the question, the last turn and the HyDE answer.

        The last turn is dropped from the query if the question stands alone and is unrelated to it.
        """
        query = self.query
        texts, weights = zip(*query.weighted_texts(), strict=True)
        own, *others = vectors = self.embedder.embed_queries(texts)
        if not own.any():  # The embedding server is out.
            self.options = replace(self.options, vector_weight=0)
            return own
        closeness = max((self.embedder.closeness(float(own @ other)) for other in others), default=1)
        if (
            query.text == query.own_words
            and not (query.hypothetical_answer or query.subject)
            and closeness < MIN_TOPIC_CLOSENESS
        ):
            self.query, weights = Query.of(query.text), (1.0, *[0.0] * len(others))
            self.trace.notes.append(gettext("The topic has changed, so the conversation was left out."))
        return numpy.dot(weights, vectors)

    def _vector_search(self, is_past: bool) -> dict[int, float]:
        cosines = vector_search(self.corpus, self.space, self.vector, CANDIDATES)
        if is_past and self.vector.any():
            cosines |= match_past_versions(self.chunks, list(self.by_keyword), self.space, self.vector)
        self.vector_floor = self.embedder.closeness(min(cosines.values(), default=0))
        # Among hundreds of documents of one form, the nearest vectors may all be of the wrong ones.
        cosines |= similarities(self.lookup.best_chunks(), self.space, self.vector, LOOKED_UP)
        if subject := self.query.subject:
            within = nearest(self.chunks.filter(extraction=subject.extraction_id), self.space, self.vector)
            cosines |= {pk: 1 - distance for pk, distance in within[:NEAR_SUBJECT]}
        return {pk: self.embedder.closeness(cosine) for pk, cosine in cosines.items()}

    def _fuse(self, by_document: dict[int, float]) -> dict[int, float]:
        rows = Chunk.objects.filter(IsAmong(F("pk"), array_literal(self.by_vector | self.by_keyword)))
        extractions = {row[0]: row[1:] for row in rows.values_list("pk", "extraction", "extraction__language")}
        self._weight_by_language([extractions[pk][1] for pk in list(self.by_keyword)[:5] if pk in extractions])
        in_document = {pk: by_document.get(extraction, 0.0) for pk, (extraction, _) in extractions.items()}
        weights = (self.options.vector_weight, self.options.document_weight)
        self.looked_up = self.lookup.scores(list(extractions))
        if subject := self.query.subject:
            for pk, score in subject_scores(subject, list(extractions)).items():
                self.looked_up[pk] = self.looked_up.get(pk, 0.0) + score
        # A lookup's candidates may be far from the question, which must not stretch the scale for the others.
        by_vector = {pk: max(score, self.vector_floor) for pk, score in self.by_vector.items()}
        return fusion.fuse(by_vector, self.by_keyword, in_document, self.looked_up, *weights)

    def _weight_by_language(self, languages: list[str]) -> None:
        """Down-weight English-only models if the question's script is not English, or most top BM25 hits are not."""
        is_unknown_script = is_in_these_scripts(self.query.own_words)
        is_mostly_foreign = sum(map(is_foreign, languages)) * 2 > len(languages)
        if not (self.options.language_weighting and (is_unknown_script or is_mostly_foreign)):
            return
        if self.embedder.is_english_only:
            weight = UNKNOWN_SCRIPT_VECTOR_WEIGHT if is_unknown_script else FOREIGN_VECTOR_WEIGHT
            self.options = replace(self.options, vector_weight=min(self.options.vector_weight, weight))
            self.trace.notes.append(gettext("The documents are not in English, so keywords lead."))
        if self.reranker == LocalReranker(ENGLISH.reranker):
            self.options = replace(self.options, reranked=0)

    def _rerank(self, chunks: list[Chunk]) -> list[Passage]:
        best, rest = chunks[: self.options.reranked], chunks[self.options.reranked :]
        logits = self._logits(best)
        fused = [self.fused[chunk.pk] for chunk in best or chunks[:20]]
        self.blend = fusion.Blend.of(fused, logits, self.options.rerank_weight)
        passages = [self._passage(chunk, logit) for chunk, logit in zip(best, logits, strict=True)]
        return best_first([*passages, *self._rank_below(passages, rest)])

    def _logits(self, chunks: list[Chunk]) -> list[float]:
        texts = [self.lookup.with_names(chunk) for chunk in chunks]
        fused = [self.fused.get(chunk.pk, 0.0) for chunk in chunks]
        return cascade_logits(self.reranker, self.query.text, texts, fused, self.options)

    def _rank_below(self, ranked: list[Passage], rest: list[Chunk]) -> list[Passage]:
        """Score the chunks that were not reranked so that they follow `ranked`, in first-stage order."""
        if not (ranked and rest):
            return [self._passage(chunk, None) for chunk in rest]
        offset = min(each.scores.final for each in ranked) - 1 - self.fused[rest[0].pk]
        return [self._passage(chunk, None, offset + self.fused[chunk.pk]) for chunk in rest]

    def _boost_title_mentions(self, passages: list[Passage]) -> list[Passage]:
        """Boost the documents that the question or the best passages mention, since the answer often lies there."""
        done = mentioned_documents(self.query.own_words, self.corpus)[:MENTIONS_PER_TEXT]
        passages = self._boost(passages, done, QUESTION_MENTION_BOOST, ceiling=float("inf"))
        leaders = passages[:MENTIONING_PASSAGES]
        done += [leader.extraction_id for leader in leaders]
        for leader in leaders:
            mentioned = [pk for pk in mentioned_documents(leader.body, self.corpus) if pk not in done]
            ranks = {each.extraction_id: rank for rank, each in reversed(list(enumerate(passages)))}
            mentioned = sorted(mentioned, key=lambda pk: ranks.get(pk, len(passages)))[:MENTIONS_PER_TEXT]
            passages = self._boost(passages, mentioned, PASSAGE_MENTION_BOOST, ceiling=leaders[-1].scores.final - 0.01)
            done += mentioned
        return passages

    def _boost(self, passages: list[Passage], extractions: list[int], boost: float, ceiling: float) -> list[Passage]:
        """Raise the score of each extraction's best passage, which is fetched if search did not find one."""
        by_id = {each.chunk_id: each for each in passages}
        for extraction in extractions:
            best = next((each for each in passages if each.extraction_id == extraction), None)
            if best is None or (best.scores.rerank is None and self.options.reranked):
                own = self.chunks.filter(extraction=extraction)
                ids = [best.chunk_id] if best else [pk for pk, _ in nearest(own, self.space, self.vector)[:1]]
                if not (found := load_chunks(own, ids)):
                    continue
                best = self._passage(found[0], self._logits(found)[0] if self.options.reranked else None)
            final = max(best.scores.final, min(best.scores.final + boost, ceiling))
            scores = replace(best.scores, final=final, named=round(best.scores.named + final - best.scores.final, 2))
            by_id[best.chunk_id] = replace(best, scores=scores)
        return best_first(list(by_id.values()))

    def _search_within(self, extraction_id: int, question: str, k: int, is_past: bool) -> list[Passage]:
        reranked = min(self.options.reranked, WITHIN_DOCUMENT)
        options = replace(self.options, reranked=reranked, query_expansion=False, title_mentions=False)
        corpus = corpus_of_extraction(extraction_id)
        return _Search(corpus, Query.of(question), options, Trace()).ranked(k, is_past) if corpus.size else []

    def _passage(self, chunk: Chunk, logit: float | None, final: float | None = None) -> Passage:
        fused = self.fused.get(chunk.pk, 0.0)
        boost = LOOKUP_BOOST * self.looked_up.get(chunk.pk, 0.0) if final is None else 0.0
        final = self.blend(fused, logit) + boost if final is None else final
        scores = Scores(
            self.by_vector.get(chunk.pk), self.by_keyword.get(chunk.pk), fused, logit, final, round(boost, 2)
        )
        return passage_of(chunk, scores)
