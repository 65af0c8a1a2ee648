"""BM25 in SQL. Its statistics come from the chunks in scope, so a score reveals nothing of the rest."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import connection
from django.db.models import Avg, Count, QuerySet

from knowledge.models import Chunk
from knowledge.terms import as_tsquery

MOST_TERMS = 64
SATURATION = 1.2  # BM25's k1.
LENGTH_WEIGHT = 0.75  # BM25's b.

# setweight and ts_filter together keep only the query's terms, so the rest are never unnested.
# A document scores each term by its best chunk, so it gains from words that no one chunk has together.
_BM25 = """
    WITH hits AS (
        SELECT chunk.id, chunk.extraction_id, chunk.term_count, term.lexeme, cardinality(term.positions) AS frequency,
               count(*) OVER (PARTITION BY term.lexeme) AS chunks_with_term
        FROM ({chunks}) AS chunk,
             unnest(ts_filter(setweight(chunk.terms, 'A', %s::text[]), '{{a}}')) AS term
        WHERE chunk.terms @@ %s::tsquery
    ), scored AS (
        SELECT id, extraction_id, lexeme, (%s::float8[])[array_position(%s::text[], lexeme)]
            * ln(1 + greatest({size} - chunks_with_term + 0.5, 0)::float8 / (chunks_with_term + 0.5)::float8)
            * frequency * ({k1} + 1) / (frequency + {k1} * (1 - {b} + {b} * term_count::float8 / {mean_length}))
            AS score
        FROM hits
    )
    (SELECT true, id, sum(score) AS total FROM scored GROUP BY id ORDER BY total DESC, id LIMIT %s)
    UNION ALL
    (SELECT false, extraction_id, sum(best) AS total
     FROM (SELECT extraction_id, max(score) AS best FROM scored GROUP BY extraction_id, lexeme) AS by_term
     GROUP BY extraction_id ORDER BY total DESC, extraction_id LIMIT %s)
"""


@dataclass(frozen=True)
class Corpus:
    size: int
    mean_length: float


def measure(chunks: QuerySet[Chunk]) -> Corpus:
    totals = chunks.aggregate(size=Count("*"), mean_length=Avg("term_count"))
    return Corpus(totals["size"], totals["mean_length"] or 1.0)


def match_keywords(
    chunks: QuerySet[Chunk], corpus: Corpus, weights: Mapping[str, float], limit: int
) -> tuple[dict[int, float], dict[int, float]]:
    """The scores of the best chunks, best first, and of the best extractions."""
    terms = sorted(weights, key=lambda term: -weights[term])[:MOST_TERMS]
    if not terms:
        return {}, {}
    chunks_sql, parameters = chunks.values("id", "extraction_id", "terms", "term_count").query.sql_with_params()
    sql = _BM25.format(
        chunks=chunks_sql, size=corpus.size, mean_length=corpus.mean_length, k1=SATURATION, b=LENGTH_WEIGHT
    )
    factors = [float(weights[term]) for term in terms]
    with connection.cursor() as cursor:
        cursor.execute(sql, [*parameters, terms, as_tsquery(terms), factors, terms, limit, 3 * limit])
        rows = sorted(cursor.fetchall(), key=lambda row: (-row[2], row[1]))
    return {pk: score for is_chunk, pk, score in rows if is_chunk}, {pk: s for is_chunk, pk, s in rows if not is_chunk}


def passages_with(chunks: QuerySet[Chunk], terms: list[str], limit: int) -> list[str]:
    """The text of some that have any of the terms."""
    sql, parameters = chunks.values("context", "text", "terms").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT context || ' ' || text FROM ({sql}) AS chunk WHERE terms @@ %s::tsquery LIMIT %s",
            [*parameters, as_tsquery(terms), limit],
        )
        return [text for (text,) in cursor.fetchall()]
