"""BM25 in SQL. Its statistics come from the chunks in scope, so a score reveals nothing of the rest."""

from dataclasses import dataclass

from django.db import connection
from django.db.models import Avg, Count, QuerySet

from knowledge.models import Chunk
from knowledge.terms import as_tsquery, terms_of

MOST_TERMS = 64
SATURATION = 1.2  # BM25's k1.
LENGTH_WEIGHT = 0.75  # BM25's b.

# setweight and ts_filter together keep only the query's terms, so the rest are never unnested.
_BM25 = """
    WITH hits AS (
        SELECT chunk.id, chunk.term_count, cardinality(term.positions) AS frequency,
               count(*) OVER (PARTITION BY term.lexeme) AS chunks_with_term
        FROM ({chunks}) AS chunk,
             unnest(ts_filter(setweight(chunk.terms, 'A', %s::text[]), '{{a}}')) AS term
        WHERE chunk.terms @@ %s::tsquery
    )
    SELECT id, sum(
        ln(1 + greatest({size} - chunks_with_term + 0.5, 0)::float8 / (chunks_with_term + 0.5)::float8)
        * frequency * ({k1} + 1) / (frequency + {k1} * (1 - {b} + {b} * term_count::float8 / {mean_length}))
    ) AS score
    FROM hits GROUP BY id ORDER BY score DESC, id LIMIT %s
"""


@dataclass(frozen=True)
class Corpus:
    size: int
    mean_length: float


def measure(chunks: QuerySet[Chunk]) -> Corpus:
    totals = chunks.aggregate(size=Count("*"), mean_length=Avg("term_count"))
    return Corpus(totals["size"], totals["mean_length"] or 1.0)


def match_keywords(chunks: QuerySet[Chunk], corpus: Corpus, query: str, limit: int) -> dict[int, float]:
    terms = list(dict.fromkeys(terms_of(query)))[-MOST_TERMS:]
    if not terms:
        return {}
    chunks_sql, parameters = chunks.values("id", "terms", "term_count").query.sql_with_params()
    sql = _BM25.format(
        chunks=chunks_sql, size=corpus.size, mean_length=corpus.mean_length, k1=SATURATION, b=LENGTH_WEIGHT
    )
    with connection.cursor() as cursor:
        cursor.execute(sql, [*parameters, terms, as_tsquery(terms), limit])
        return dict(cursor.fetchall())
