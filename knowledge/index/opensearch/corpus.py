"""A corpus in OpenSearch. Whatever the index returns is checked against the extractions that SQL puts in scope.

Documents whose changes the index has yet to get are left out of its searches, and read from PostgreSQL instead.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy
from django.db.models import F, QuerySet
from django.db.models.expressions import RawSQL

from knowledge.index import postings
from knowledge.index.corpus import Frequency, Hits
from knowledge.index.embedded import EmbeddedCorpus
from knowledge.index.opensearch.client import Json, search
from knowledge.index.opensearch.indexes import ready_index
from knowledge.index.opensearch.quantizer import quantizer_of
from knowledge.index.postings import Array, Directory
from knowledge.models import Chunk, EmbeddingSpace, Extraction, IndexChange, SearchIndex
from knowledge.text.document_names import NAME
from ragsite.runtime.database import IsAmong, array_literal, fetch_rows

MAX_PENDING_DOCUMENTS, MAX_PENDING_CHUNKS = 1000, 2000  # Beyond these, a change shows only once the index has it.
BY_KEYWORDS, BY_OTHER_TERMS = 300, 150  # The chunks that the index is asked for.
NEIGHBOURS = 1500  # Further chunks of their documents, the best document first, which are scored as well.
WITNESSES = 3  # A count holds only as far as this many of its hits pass the check.
VECTOR_CANDIDATES = 600
SCANNED, MIN_SCANNED_SHARE = 60_000, 0.02  # Of the codes in scope.
PAGE = 5000
MAX_CLAUSES = 400  # OpenSearch takes 1,024 in a query.
_BEST_FIRST = ["_score", "chunk"]  # Each copy of a shard would break ties in its own way.
_IS_FIRST = {"exists": {"field": "size"}}


class OpenSearchCorpus:
    directory: Directory
    owners: Array

    def __init__(self, index: SearchIndex, extractions: QuerySet[Any, Any], in_scope: Json) -> None:
        """Open the index for `extractions`, a query of their ids. `in_scope` is the same as a filter of records."""
        self.extractions = RawSQL(*extractions.query.sql_with_params())
        self.chunks, self._index = Chunk.objects.filter(extraction__in=self.extractions), index
        self._is_allowed: dict[int, bool] = {}
        skipped, self._pending = self._read_pending()
        self._filter = (
            {"bool": {"filter": in_scope, "must_not": {"terms": {"document": skipped}}}} if skipped else in_scope
        )
        sums = {name: {"sum": {"field": name}} for name in ("size", "length")}
        [reply] = self._search({**self._matching(_IS_FIRST, 0), "aggs": sums, "track_total_hits": True})
        self.size, length = (int(reply["aggregations"][name]["value"]) for name in sums)
        self.extraction_count = _total(reply)
        if pending := self._pending:
            self.size += pending.size
            self.extraction_count += pending.extraction_count
            length += int(pending.directory.lengths.sum(where=pending.is_in_scope))
        self.mean_length = length / (self.size or 1) or 1.0

    def hits(self, terms: Sequence[str], weights: Mapping[str, float] | None = None) -> dict[str, Hits]:
        weighted = {term: weights[term] for term in terms if weights and term in weights}
        others = dict.fromkeys([term for term in terms if term not in weighted], 1.0)
        replies = self._search(self._best(weighted, BY_KEYWORDS), self._best(others, BY_OTHER_TERMS))
        rankings = [_values(reply, "chunk", "extraction") for reply in replies]
        best = [row for row in chain.from_iterable(zip_longest(*rankings)) if row]
        allowed = self._allowed(extraction for _, extraction in best)
        listed = self._with_neighbours([row for row in best if row[1] in allowed], allowed)
        found = self._read_postings([*listed, *self._pending_chunks()], terms)
        is_cut_off = {True: len(rankings[0]) == BY_KEYWORDS, False: len(rankings[1]) == BY_OTHER_TERMS}
        partial = [term for term in found if is_cut_off[term in weighted]]
        for term, whole in self._frequencies(partial, [each for each in partial if NAME + each in found]).items():
            places, counts = found[term].places, found[term].counts
            unlisted = whole.chunks - len(places), whole.extractions - len(numpy.unique(self.owners[places]))
            found[term] = Hits(places, counts, max(unlisted[0], 0), max(unlisted[1], 0))
        return found

    def frequencies(self, terms: Sequence[str]) -> dict[str, Frequency]:
        return self._frequencies(terms, terms)

    def extractions_with(self, terms: Sequence[str]) -> set[int]:
        found, after = self._pending.extractions_with(terms) if self._pending else set(), 0
        has_all = [{"term": {"extraction_terms": term}} for term in terms[:MAX_CLAUSES]]
        while terms:
            body = self._matching({"bool": {"filter": has_all}}, PAGE) | {"sort": "extraction", "search_after": [after]}
            ids = [pk for (pk,) in _values(self._search(body)[0], "extraction")]
            found |= self._allowed(ids)
            if len(ids) < PAGE:
                break
            after = ids[-1]
        return found

    def texts_with(self, terms: Sequence[str], limit: int) -> list[str]:
        [reply] = self._search(self._matching({"terms": {"terms": list(terms)}}, limit))
        found = self.chunks.filter(pk__in=[pk for (pk,) in _values(reply, "chunk")])
        texts = [" ".join(row) for row in found.values_list("context", "text")]
        return texts + (self._pending.texts_with(terms, limit) if self._pending else [])

    def vector_candidates(self, space: EmbeddingSpace, vector: Array) -> list[int]:
        # Another model may have taken over since this search began.
        index = self._index if self._index.space_id == space.pk else ready_index(space)
        best = self._nearest(index, (vector / (numpy.linalg.norm(vector) or 1)).astype("f4")) if index else []
        allowed = self._allowed(extraction for _, extraction in best)
        return [*self._chunks_of(allowed, [pk for pk, _ in best]), *self._pending_chunks()]

    def _nearest(self, index: SearchIndex, query: Array) -> list[tuple[int, ...]]:
        """Return the chunk and extraction of the best codes. If the nearest cells hold little in scope, scan more."""
        quantizer, share = quantizer_of(index.pk), max(SCANNED / (self.size or 1), MIN_SCANNED_SHARE)
        while True:
            cells = {"terms": {"cell": quantizer.nearest_cells(query, share)}}
            body = self._matching(cells if share < 1 else {"exists": {"field": "code"}}, VECTOR_CANDIDATES)
            body["query"] = {"script_score": {"query": body["query"], "script": quantizer.script(query)}}
            [reply] = search(index.alias, [body | {"track_total_hits": SCANNED, "sort": _BEST_FIRST}])
            if share >= 1 or _total(reply) >= SCANNED // 4:
                return _values(reply, "chunk", "extraction")
            share *= 4

    def _read_pending(self) -> tuple[list[str], EmbeddedCorpus | None]:
        """Return the documents to leave out of searches of the index, and a corpus of those among them in scope."""
        changes = IndexChange.objects.order_by("-pk").values_list("document_id", flat=True)
        if not (skipped := dict.fromkeys(changes[:MAX_PENDING_DOCUMENTS])):
            return [], None
        changed = Extraction.objects.filter(version__document__in=list(skipped), chunk_count__gt=0).order_by("-pk")
        rows = list(changed.values_list("pk", "version__document", "chunk_count"))
        allowed, read, size = self._allowed(pk for pk, *_ in rows), [], 0
        for pk, document, chunk_count in rows:
            if pk in allowed and size < MAX_PENDING_CHUNKS:
                read.append(pk)
                size += chunk_count
            elif pk in allowed:
                del skipped[document]  # The index serves it as it last had it.
        pending = EmbeddedCorpus(Extraction.objects.filter(pk__in=read).values("pk")) if read else None
        return list(map(str, skipped)), pending

    def _pending_chunks(self) -> list[int]:
        return self._pending.directory.chunks[self._pending.is_in_scope].tolist() if self._pending else []

    def _allowed(self, extraction_ids: Iterable[int]) -> set[int]:
        """Return those of the extractions that SQL puts in scope."""
        ids = set(extraction_ids)
        if unknown := ids - self._is_allowed.keys():
            sql = f"SELECT id FROM ({self.extractions.sql}) AS scope (id) WHERE id = ANY(%s::bigint[])"
            passed = {pk for (pk,) in fetch_rows(sql, [*self.extractions.params, array_literal(unknown)])}
            self._is_allowed |= {pk: pk in passed for pk in unknown}
        return {pk for pk in ids if self._is_allowed[pk]}

    def _chunks_of(self, extractions: set[int], chunk_ids: list[int]) -> list[int]:
        """Return those of the chunks that belong to the extractions, since the index may be wrong even in that."""
        rows = Chunk.objects.filter(IsAmong(F("pk"), array_literal(chunk_ids))).values_list("pk", "extraction")
        return [pk for pk, extraction in rows if extraction in extractions]

    def _with_neighbours(self, best: list[tuple[int, ...]], allowed: set[int]) -> list[int]:
        """Return the chunks, the first chunk of each one's document, which has its names, and more as room allows."""
        extractions = Extraction.objects.filter(IsAmong(F("pk"), array_literal(allowed)))
        sizes, whole, room = dict(extractions.values_list("pk", "chunk_count")), [], NEIGHBOURS
        for pk in dict.fromkeys(extraction for _, extraction in best):
            if (size := sizes.get(pk, 0)) <= room:
                whole.append(pk)
                room -= size
        firsts = Chunk.objects.filter(IsAmong(F("extraction"), array_literal(allowed)), position=0).values_list("pk")
        further = firsts.union(Chunk.objects.filter(IsAmong(F("extraction"), array_literal(whole))).values_list("pk"))
        return [*self._chunks_of(allowed, [pk for pk, _ in best]), *(pk for (pk,) in further)]

    def _read_postings(self, chunk_ids: list[int], terms: Sequence[str]) -> dict[str, Hits]:
        """Make these chunks the directory, and return the terms' postings in it."""
        data = dict(
            fetch_rows(postings.LISTED_POSTINGS_SQL, {"chunks": array_literal(chunk_ids), "terms": list(terms)})
        )
        self.directory = Directory.read(data.pop(None))
        self.owners = numpy.arange(len(self.directory.sizes), dtype="i4").repeat(self.directory.sizes)
        return {term: Hits(*postings.read_postings([(data[term], 0)])) for term in sorted(data)}

    def _frequencies(self, terms: Sequence[str], by_extraction: Sequence[str]) -> dict[str, Frequency]:
        """Count the terms' chunks, and the extractions of those that are also in `by_extraction`."""
        keys = [*(("terms", term) for term in terms), *(("extraction_terms", term) for term in by_extraction)]
        counts = dict(zip(keys, self._counts([{"term": {field: term}} for field, term in keys]), strict=True))
        pending, found = self._pending.frequencies(terms) if self._pending and terms else {}, {}
        for term in terms:
            more = pending.get(term, Frequency(0, 0))
            if chunks := counts["terms", term] + more.chunks:
                found[term] = Frequency(chunks, counts.get(("extraction_terms", term), 0) + more.extractions or 1)
        return found

    def _counts(self, queries: list[Json]) -> list[int]:
        replies = self._search(*(self._matching(each, WITNESSES) | {"track_total_hits": True} for each in queries))
        witnesses = [[pk for (pk,) in _values(reply, "extraction")] for reply in replies]
        allowed = self._allowed(chain.from_iterable(witnesses))
        return [
            _total(reply) * sum(pk in allowed for pk in ids) // (len(ids) or 1)
            for reply, ids in zip(replies, witnesses, strict=True)
        ]

    def _best(self, weights: Mapping[str, float], size: int) -> Json:
        """Return the search for the best chunks by BM25."""
        terms = [{"term": {"terms": {"value": term, "boost": weight}}} for term, weight in weights.items()]
        any_term = {"bool": {"should": terms[:MAX_CLAUSES]}} if terms else {"match_none": {}}
        scored = {"bool": {"must": any_term, "filter": self._filter}}
        return self._matching(any_term, size) | {"query": scored, "sort": _BEST_FIRST}

    def _matching(self, query: Json, size: int) -> Json:
        return {
            "query": {"bool": {"filter": [query, self._filter]}},
            "size": size,
            "track_total_hits": False,
            "stored_fields": "_none_",
            "docvalue_fields": ["chunk", "extraction"],
        }

    def _search(self, *bodies: Json) -> list[Json]:
        return search(self._index.alias, bodies)


def _values(reply: Json, *fields: str) -> list[tuple[int, ...]]:
    return [tuple(hit["fields"][field][0] for field in fields) for hit in reply.get("hits", {}).get("hits", [])]


def _total(reply: Json) -> int:
    return int(reply["hits"]["total"]["value"])
