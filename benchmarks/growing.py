"""Grows an installation by copying its own passages into new documents, far faster than embedding could.

Each new document is a run of ten real passages. Each vector is the real one, mixed with that of a random passage.
"""

from django.db import connection, transaction
from django.db.models.functions import Now

from knowledge.actions.collections import save_collection
from knowledge.index.embedding_models import active_space
from knowledge.index.segments import pack_loose_extractions
from knowledge.models import Collection, Document, Embedding
from ragsite.accounts.identity import OPERATOR

ADMIXTURE = 0.4  # Leaves a copy at a cosine of about 0.93 to its original.
# Each group reads its collection and those before it: this many of every 1,000 documents.
SHARES = {"0.1%": 1, "1%": 10, "10%": 100, "100%": 1000}
ONE_SUBJECT = "one-subject"  # The tag of the copies of one tenth of the originals.

_SEED = """
    CREATE TABLE IF NOT EXISTS seed AS
    SELECT row_number() OVER (ORDER BY chunk.id) - 1 AS n, chunk.*, vector, title, name, language
    FROM knowledge_chunk AS chunk
    JOIN knowledge_embedding ON chunk_id = chunk.id AND space_id = %(space)s
    JOIN knowledge_extraction AS extraction ON extraction.id = extraction_id;
    CREATE UNIQUE INDEX IF NOT EXISTS seed_n ON seed (n);
    ANALYZE seed
"""
_GROW = """
    SELECT setseed(%(first)s / 1e7);
    CREATE TEMP TABLE new ON COMMIT DROP AS
    SELECT i, gen_random_uuid() AS document, nextval('knowledge_documentversion_id_seq') AS version,
           nextval('knowledge_extraction_id_seq') AS extraction, floor(random() * (%(seeds)s - 10))::bigint AS n
    FROM generate_series(%(first)s, %(last)s) AS i;
    CREATE TEMP TABLE piece ON COMMIT DROP AS
    SELECT nextval('knowledge_chunk_id_seq') AS id, * FROM (
        SELECT extraction, seed.n, k, floor(random() * %(seeds)s)::bigint AS other,
               sum(length(text) + 1) OVER (PARTITION BY i ORDER BY k) - length(text) - 1 AS start
        FROM new CROSS JOIN generate_series(0, 9) AS k JOIN seed ON seed.n = new.n + k ORDER BY i, k
    ) AS ordered;
    ANALYZE new, piece;

    INSERT INTO knowledge_document (id, collection_id, path, title, tags, is_missing, is_archive, origin_id,
                                    origin_path, notices, has_mixed_origins,
                                    live_extraction_id, newest_extraction_id, created_at, updated_at)
    SELECT document, (%(collections)s::bigint[])[width_bucket(mod(i, 1000), %(bounds)s::int[]) + 1], i || '.txt', title,
           CASE WHEN n < %(seeds)s / 10 THEN ARRAY[%(tag)s] ELSE '{}' END, false, false,
           (SELECT min(id) FROM knowledge_origin), i || '.txt', '{}', false,
           extraction, extraction, clock_timestamp(), clock_timestamp()
    FROM new JOIN seed USING (n) ORDER BY i;
    INSERT INTO knowledge_documentversion (id, document_id, number, original, sha256, size, effective_date,
                                           serves_from, created_at)
    SELECT version, document, 1, '', encode(sha256(int4send(i)), 'hex'), 7000, current_date, current_date, now()
    FROM new;
    INSERT INTO knowledge_extraction (id, version_id, status, stage, progress, error, warnings, title, name, language,
                                      media_type, text, spans, page_starts, boxes, chunk_count, awaits_context,
                                      waiting_for, created_at)
    SELECT extraction, version, 'ready', 'embedding', 1, '', '{}', title, name, language, 'text/plain',
           (SELECT string_agg(text, E'\\n' ORDER BY n) FROM seed WHERE n BETWEEN new.n AND new.n + 9),
           '[]', '[]', '[]', 10, false, '', now()
    FROM new JOIN seed USING (n) ORDER BY i;
    INSERT INTO knowledge_chunk (id, extraction_id, position, start, "end", text, headings, context, generated_context,
                                 table_header, terms, term_count)
    SELECT piece.id, extraction, k, piece.start, piece.start + length(text), text, headings, context, '',
           table_header, terms, term_count
    FROM piece JOIN seed USING (n) ORDER BY piece.id;
    INSERT INTO knowledge_acronym (chunk_id, short, long, terms)
    SELECT piece.id, short, long, acronym.terms
    FROM piece JOIN seed USING (n) JOIN knowledge_acronym AS acronym ON chunk_id = seed.id;
    INSERT INTO knowledge_embedding (space_id, chunk_id, vector)
    SELECT %(space)s, piece.id, l2_normalize(seed.vector::vector + partner.vector::vector * %(admixture)s::vector)
    FROM piece JOIN seed USING (n) JOIN seed AS partner ON partner.n = other ORDER BY piece.id
"""


def grow_by_copies(documents: int) -> None:
    """Add copies until there are `documents` of them, and withdraw the originals."""
    space, names = active_space(), list(SHARES)
    collections = [save_collection(OPERATOR, name, names[rank:], False) for rank, name in enumerate(names)]
    if (have := Document.objects.filter(collection__in=collections).count()) >= documents:
        return
    with connection.cursor() as cursor:
        with transaction.atomic():
            cursor.execute("SET LOCAL work_mem = '512MB'")
            cursor.execute(_SEED, {"space": space.pk})
            _withdraw_all_but(collections)
            cursor.execute("SELECT count(*) FROM seed")
            values = {
                "seeds": cursor.fetchone()[0],
                "first": have,
                "last": documents - 1,
                "space": space.pk,
                "collections": [collection.pk for collection in collections],
                "bounds": list(SHARES.values()),
                "tag": ONE_SUBJECT,
                "admixture": str([ADMIXTURE] * space.width),
            }
            cursor.execute(_GROW, values)
        cursor.execute("ANALYZE")
        pack_loose_extractions()
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def _withdraw_all_but(collections: list[Collection]) -> None:
    originals = Document.objects.exclude(collection__in=collections).filter(withdrawn_at=None)
    Embedding.objects.filter(chunk__extraction__live_for__in=originals).delete()
    originals.update(withdrawn_at=Now())
