"""The embedded back end. SQL lists the extractions in scope for each search, so no permission is cached."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import Any
from uuid import UUID

import numpy
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from knowledge.index import postings
from knowledge.index.binary_quantization import candidate_ids
from knowledge.index.corpus import Frequency, Hits
from knowledge.index.postings import Array, Directory, Part
from knowledge.models import Chunk, EmbeddingSpace, Postings, Segment
from ragsite.runtime.database import array_literal, fetch_rows

# Every segment yields a row, so that one which was deleted meanwhile is noticed.
_PACKED_POSTINGS = f"""
    SELECT segment.id, term, data FROM {Segment._meta.db_table} AS segment
    LEFT JOIN LATERAL (
        SELECT term, data FROM {Postings._meta.db_table}
        WHERE segment_id = segment.id AND term = ANY(%(terms)s::text[]) OFFSET 0
    ) AS found ON true
    WHERE segment.id = ANY(%(segments)s::uuid[])
"""
MAX_LISTED = 5000  # Up to so many ids are quicker to send again than the access rules are to plan.
_directories: dict[UUID, Directory] = {}


class EmbeddedCorpus:
    def __init__(self, extractions: QuerySet[Any, Any]) -> None:
        """Open the index for `extractions`, a query of one column: their ids."""
        # Compiled once, since that takes Django longer than it takes PostgreSQL to run.
        self.extractions = RawSQL(*extractions.query.sql_with_params())
        self._ids = _ids_in(self.extractions)
        if len(self._ids) <= MAX_LISTED:
            self.extractions = RawSQL("SELECT unnest(%s::bigint[])", [array_literal(self._ids.tolist())])
        self.chunks = Chunk.objects.filter(extraction__in=self.extractions)
        self._load_parts()

    def hits(self, terms: Sequence[str], weights: Mapping[str, float] | None = None) -> dict[str, Hits]:
        """Return each term's postings within the scope, leaving out the terms that have none."""
        while (pieces := self._postings(list(terms))) is None:
            self._load_parts()
        found = {}
        for term in sorted(pieces):
            places, counts = postings.read_postings(sorted(pieces[term], key=itemgetter(1)))
            if (is_in_scope := self.is_in_scope[places]).any():
                found[term] = Hits(places[is_in_scope], counts[is_in_scope])
        return found

    def frequencies(self, terms: Sequence[str]) -> dict[str, Frequency]:
        return {
            term: Frequency(len(hits.places), 1 + int(numpy.count_nonzero(numpy.diff(self.owners[hits.places]))))
            for term, hits in self.hits(terms).items()
        }

    def extractions_with(self, terms: Sequence[str]) -> set[int]:
        hits = self.hits(terms)
        if not terms or hits.keys() != set(terms):
            return set()
        holders = (self.directory.extractions[self.owners[each.places]] for each in hits.values())
        return set.intersection(*(set(each.tolist()) for each in holders))

    def texts_with(self, terms: Sequence[str], limit: int) -> list[str]:
        """Return the texts of about `limit` chunks, sampled evenly from the postings of the terms."""
        places = numpy.concatenate([numpy.zeros(0, int), *(each.places for each in self.hits(terms).values())])
        ids = self.directory.chunks[places[:: max(len(places) // limit, 1)]].tolist()
        return [" ".join(row) for row in self.chunks.filter(pk__in=ids).values_list("context", "text")]

    def vector_candidates(self, space: EmbeddingSpace, vector: Array) -> list[int]:
        return candidate_ids(self.parts, space, vector)

    def _load_parts(self) -> None:
        is_wanted = numpy.zeros(self._ids.max(initial=0) + 2, bool)  # The last stands for all higher ids.
        is_wanted[self._ids] = True
        is_loose, self.parts = is_wanted.copy(), list[Part]()
        for segment, directory, outdated in _segments():
            is_in_scope = is_wanted.take(directory.extractions, mode="clip")
            if outdated:
                is_in_scope &= ~numpy.isin(directory.extractions, outdated)
            if is_in_scope.any():
                self.parts.append(Part(segment, directory, is_in_scope.repeat(directory.sizes)))
                is_loose[directory.extractions[is_in_scope]] = False
        [(data,)] = fetch_rows(postings.DIRECTORY_SQL, {"extractions": numpy.flatnonzero(is_loose).tolist()})
        loose = Directory.read(data)
        self.parts.append(Part(None, loose, numpy.ones(len(loose.chunks), bool)))
        self.directory = Directory.joined([part.directory for part in self.parts])
        self.is_in_scope = numpy.concatenate([part.is_in_scope for part in self.parts])
        sizes = self.directory.sizes
        self.owners = numpy.arange(len(sizes), dtype="i4").repeat(sizes)  # The place of each chunk's extraction.
        self.extraction_count = len(self._ids)
        self.size = int(numpy.count_nonzero(self.is_in_scope))
        self.mean_length = int(self.directory.lengths.sum(where=self.is_in_scope)) / (self.size or 1) or 1.0

    def _postings(self, terms: list[str]) -> dict[str, list[tuple[bytes, int]]] | None:
        """Return each term's postings and offset in each part, or None if a segment has been deleted since loading."""
        *segments, _ = (part.segment for part in self.parts)
        rows = fetch_rows(_PACKED_POSTINGS, {"terms": terms, "segments": segments}) if segments else []
        if len({row[0] for row in rows}) < len(segments):
            return None
        if loose := self.parts[-1].directory.extractions.tolist():
            rows += [
                (None, *row) for row in fetch_rows(postings.SOME_POSTINGS_SQL, {"terms": terms, "extractions": loose})
            ]
        starts = accumulate((len(part.directory.chunks) for part in self.parts), initial=0)
        offsets, pieces = dict(zip([*segments, None], starts, strict=False)), defaultdict(list)
        for segment, term, data in rows:
            if term is not None:
                pieces[term].append((data, offsets[segment]))
        return pieces


def _segments() -> Iterable[tuple[UUID, Directory, list[int]]]:
    """Return each segment's id, cached directory and outdated extractions."""
    global _directories  # Replaced, never changed, since other threads read it.
    outdated, known = dict(Segment.objects.values_list("pk", "outdated")), _directories
    if outdated.keys() != known.keys():
        new = Segment.objects.filter(pk__in=outdated.keys() - known.keys()).values_list("pk", "directory")
        known = known | {segment: Directory.read(bytes(data)) for segment, data in new}
        _directories = known = {segment: known[segment] for segment in sorted(outdated) if segment in known}
    return [(segment, directory, outdated[segment]) for segment, directory in known.items()]


def _ids_in(rows: RawSQL) -> Array:
    """Fetch the query's ids as one value, which is many times quicker than a row for each."""
    [(data,)] = fetch_rows(f"SELECT string_agg(int8send(id), '') FROM ({rows.sql}) AS scope (id)", rows.params)
    return numpy.frombuffer(data or b"", ">i8").astype("i8")
