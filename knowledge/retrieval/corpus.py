"""The chunks that one search may use. SQL names their extractions each time; no right is ever cached."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy
from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from knowledge import postings
from knowledge.models import Chunk, Postings, Segment
from knowledge.postings import Array

# From the segments' side, so that one which has been dissolved meanwhile is noticed.
_PACKED_POSTINGS = f"""
    SELECT segment.id, term, data FROM {Segment._meta.db_table} AS segment
    LEFT JOIN LATERAL (
        SELECT term, data FROM {Postings._meta.db_table}
        WHERE segment_id = segment.id AND term = ANY(%(terms)s::text[]) OFFSET 0
    ) AS found ON true
    WHERE segment.id = ANY(%(segments)s::uuid[])
"""
_directories: dict[UUID, Array] = {}


@dataclass(frozen=True)
class Hits:
    """The chunks in scope that have a term. Those of one extraction stand together."""

    places: Array  # In the corpus's `entries`.
    counts: Array


class Corpus:
    def __init__(self, extractions: QuerySet[Any, Any]) -> None:
        """`extractions` has one column, their ids."""
        # Compiled once, since that takes Django longer than it takes PostgreSQL to run.
        self.extractions = RawSQL(*extractions.query.sql_with_params())
        self.chunks, self._ids = Chunk.objects.filter(extraction__in=self.extractions), _ids_in(self.extractions)
        self._survey()

    def chunk_ids(self) -> list[int]:
        return list(self.entries["chunk"][self._is_in_scope].tolist())

    def hits(self, terms: Sequence[str]) -> dict[str, Hits]:
        """Terms that no chunk in scope has are left out."""
        while (rows := self._postings(list(terms))) is None:
            self._survey()
        pieces = defaultdict(list)
        for segment, term, data in rows:
            pieces[term].append(postings.read_postings(data, self._first_places[segment]))
        found = {}
        for term in sorted(pieces):
            places, counts = postings.places_and_counts(numpy.concatenate(pieces[term]))
            if (is_in_scope := self._is_in_scope[places]).any():
                found[term] = Hits(places[is_in_scope], counts[is_in_scope])
        return found

    def texts_with(self, terms: Sequence[str], limit: int) -> list[str]:
        """Of some chunks that have any of the terms; of more, for the commoner terms."""
        places = numpy.concatenate([numpy.zeros(0, int), *(each.places for each in self.hits(terms).values())])
        ids = self.entries["chunk"][places[:: max(len(places) // limit, 1)]].tolist()
        return [" ".join(row) for row in self.chunks.filter(pk__in=ids).values_list("context", "text")]

    def _survey(self) -> None:
        """Joins the directories that have chunks in scope. The loose extractions make one more, under None."""
        is_wanted = numpy.zeros(self._ids.max(initial=0) + 2, bool)  # The last stands for all higher ids.
        is_wanted[self._ids] = True
        is_loose, self.stored_size = is_wanted.copy(), 0
        parts: dict[UUID | None, tuple[Array, Array]] = {}
        for segment, directory, outdated in _segments():
            self.stored_size += len(directory)
            is_in_scope = is_wanted.take(directory["extraction"], mode="clip")
            if outdated:
                is_in_scope &= ~numpy.isin(directory["extraction"], outdated)
            if is_in_scope.any():
                parts[segment] = directory, is_in_scope
                is_loose[directory["extraction"][is_in_scope]] = False
        self._loose = numpy.flatnonzero(is_loose).tolist()
        [(data,)] = _rows(postings.DIRECTORY_SQL, {"extractions": self._loose})
        loose = postings.read_directory(data)
        parts[None] = loose, numpy.ones(len(loose), bool)
        directories, masks = zip(*parts.values(), strict=True)
        self._first_places = dict(zip(parts, numpy.cumsum([0, *map(len, directories)]).tolist(), strict=False))
        self.entries = numpy.frombuffer(b"".join(directories), postings.ENTRY)
        self._is_in_scope = numpy.concatenate(masks)
        self.size, self.stored_size = int(numpy.count_nonzero(self._is_in_scope)), self.stored_size + len(loose)
        self.mean_length = int(self.entries["length"].sum(where=self._is_in_scope)) / (self.size or 1) or 1.0

    def _postings(self, terms: list[str]) -> list[tuple[UUID | None, str, bytes]] | None:
        """None, if a segment has gone since the survey."""
        segments = [segment for segment in self._first_places if segment]
        packed = _rows(_PACKED_POSTINGS, {"terms": terms, "segments": segments}) if segments else []
        if len({row[0] for row in packed}) < len(segments):
            return None
        loose = _rows(postings.SOME_POSTINGS_SQL, {"terms": terms, "extractions": self._loose}) if self._loose else []
        return [*(row for row in packed if row[1] is not None), *((None, term, data) for term, data in loose)]


def _segments() -> Iterable[tuple[UUID, Array, list[int]]]:
    global _directories  # Replaced, never changed, since other threads read it.
    outdated, known = dict(Segment.objects.values_list("pk", "outdated")), _directories
    if outdated.keys() != known.keys():
        new = Segment.objects.filter(pk__in=outdated.keys() - known.keys()).values_list("pk", "directory")
        known = known | {segment: postings.read_directory(data) for segment, data in new}
        _directories = known = {segment: known[segment] for segment in sorted(outdated) if segment in known}
    return [(segment, directory, outdated[segment]) for segment, directory in known.items()]


def _ids_in(rows: RawSQL) -> Array:
    """As one value, which is many times quicker than as many rows."""
    [(data,)] = _rows(f"SELECT string_agg(int8send(id), '') FROM ({rows.sql}) AS scope (id)", rows.params)
    return numpy.frombuffer(data or b"", ">i8").astype("i8")


def _rows(sql: str, parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())
