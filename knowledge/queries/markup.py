"""Looks for links and code in an extraction within the database, since a large sheet has megabytes of marks."""

import json
from collections.abc import Collection
from typing import Any

from django.db import connection
from django.db.models import F, Func, JSONField, Value

from knowledge.models import Extraction
from knowledge.text.blocks import Kind, Mark, MarkKind
from knowledge.text.layout import Span

_WORDS_HOLDING = """
    SELECT DISTINCT id, word
    FROM knowledge_extraction, unnest(string_to_array(translate(text, E'\\n\\t', '  '), ' ')) AS word
    WHERE id = ANY(%s) AND word LIKE ANY(%s)
"""


def links_among(extraction_ids: Collection[int], addresses: Collection[str]) -> set[tuple[int, str]]:
    """Return each extraction with each of these addresses that it links to."""
    marks = _matching("marks", "@[0] == $kind && @[3] == $addresses[*]", kind=MarkKind.LINK, addresses=list(addresses))
    rows = Extraction.objects.filter(pk__in=extraction_ids).values_list("pk", marks)
    return {(pk, Mark(*mark).target) for pk, found in rows for mark in found}


def words_holding(extraction_ids: Collection[int], pieces: Collection[str]) -> list[tuple[int, str]]:
    """Return each extraction with each word, from space to space, that holds one of these pieces of text."""
    patterns = [f"%{connection.ops.prep_for_like_query(piece)}%" for piece in pieces]
    with connection.cursor() as cursor:
        cursor.execute(_WORDS_HOLDING, [list(extraction_ids), patterns])
        return list(cursor.fetchall())


def code_blocks_within(extraction_id: int, start: int, end: int) -> list[Span]:
    """Return the code blocks that lie wholly between these offsets."""
    spans = _matching("spans", "@[0] == $kind && @[1] >= $start && @[2] <= $end", kind=Kind.CODE, start=start, end=end)
    rows = Extraction.objects.filter(pk=extraction_id).values_list(spans, flat=True)
    return [Span(*span) for found in rows for span in found]


def _matching(field: str, condition: str, **variables: Any) -> Func:
    return Func(
        F(field),
        Func(Value(f"strict $[*] ? ({condition})"), template="%(expressions)s::jsonpath"),
        Func(Value(json.dumps(variables)), template="%(expressions)s::jsonb"),
        function="jsonb_path_query_array",
        output_field=JSONField(),
    )
