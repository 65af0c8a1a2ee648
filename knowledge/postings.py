"""The format of the keyword index, and the SQL that makes it.

A directory has an entry for each chunk of some extractions. A term's postings have an integer for each chunk with that
term: the chunk's place in the directory, and in the lowest byte how often it has the term.
"""

from typing import Any

import numpy

Array = numpy.ndarray[Any, Any]

ENTRY = numpy.dtype([("chunk", "i8"), ("extraction", "i8"), ("length", "i4")])
_CHUNKS = "FROM knowledge_chunk WHERE extraction_id = ANY(%(extractions)s::bigint[])"
_ORDER = "ORDER BY extraction_id, id"
_POSTINGS = f"""
    SELECT lexeme COLLATE "C" AS term,
           string_agg(int4send(place::int << 8 | least(cardinality(positions), 255)), '' ORDER BY place)
    FROM (SELECT {{terms}} AS terms, row_number() OVER ({_ORDER}) - 1 AS place {_CHUNKS}) AS chunk, unnest(terms)
    GROUP BY term
"""

DIRECTORY_SQL = f"""
    SELECT coalesce(string_agg(int8send(id) || int8send(extraction_id) || int4send(term_count), '' {_ORDER}), '')
    {_CHUNKS}
"""
ALL_POSTINGS_SQL = _POSTINGS.format(terms="terms")
# setweight and ts_filter together keep only the wanted terms, so the rest are never unnested.
SOME_POSTINGS_SQL = _POSTINGS.format(terms="ts_filter(setweight(terms, 'A', %(terms)s::text[]), '{a}')")


def read_directory(data: bytes | memoryview) -> Array:
    return numpy.frombuffer(data, ENTRY.newbyteorder(">")).astype(ENTRY)


def read_postings(data: bytes | memoryview, first_place: int) -> Array:
    """For a directory that has been appended to others, at `first_place`."""
    return numpy.frombuffer(data, ">i4").astype("i8") + (first_place << 8)


def places_and_counts(postings: Array) -> tuple[Array, Array]:
    return postings >> 8, postings & 255
