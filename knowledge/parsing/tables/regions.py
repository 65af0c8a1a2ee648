"""Finds the tables on a sheet, by cutting it across and down. An empty row or column alone cuts nothing."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile

from knowledge.parsing.tables.adjacent import side_by_side
from knowledge.parsing.tables.blocks import blocks_of
from knowledge.parsing.tables.headers import OPENING_ROWS
from knowledge.parsing.tables.rows import Hints, Row
from knowledge.parsing.tables.stacked import one_below_another
from knowledge.text.blocks import Block, Kind

MAX_CUTS = 2  # How often a part is cut across and down again.
MAX_TITLE_LENGTH = 100
_NOTE = re.compile(r"\s*(?:[*†¹²³]|\(?\w\) |(?:notes?|sources?)\b|.{80})", re.I | re.S)


def sheet_blocks(rows: Sequence[Row], hints: Hints, name: str = "") -> list[tuple[int, Block]]:
    """Return the blocks of a sheet or a CSV file, each with the number of its row."""
    regions = [[(row.number, block) for row, block in blocks_of(region)] for region in regions_of(rows, hints)]
    blocks, prefix = list(chain.from_iterable(regions)), f"{name}, row" if name else "row"
    for number, block in blocks:
        block.position = f"{prefix} {number}"
        if block.kind == Kind.HEADER_ROW:
            block.label = name
    # As headings, titles tell the passages of several tables apart. A table without one would take its neighbour's.
    titles = [_title_of(region) for region in regions if region[-1][1].cells]
    for title in filter(None, titles) if len(titles) > 1 and all(titles) else ():
        title.kind, title.level = Kind.HEADING, 2
    return blocks


def _title_of(region: Sequence[tuple[int, Block]]) -> Block | None:
    above = list(takewhile(lambda block: not block.cells, (block for _, block in region)))
    lines = (block for block in reversed(above) if len(block.text) <= MAX_TITLE_LENGTH and not _NOTE.match(block.text))
    return next((block for block in lines if not block.text.startswith("(")), None)


def regions_of(rows: Sequence[Row], hints: Hints, cuts: int = MAX_CUTS) -> Iterator[Sequence[Row]]:
    """Yield the rows of each table with its titles, and of each note, in reading order."""
    for band in one_below_another(rows, hints):
        parts = side_by_side(band, hints) if cuts else [band]
        for part in parts:
            yield from regions_of(part, hints, cuts - 1) if len(parts) > 1 else _with_notes_apart(part)


def _with_notes_apart(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Yield a table, and then the notes below it: rows of one cell, from a gap or a footnote on."""
    end = last = len(rows)
    left = min(min(row.cells) for row in rows[:OPENING_ROWS]) if rows else 0
    while last and len(rows[last - 1].cells) == 1 and min(rows[last - 1].cells) <= left + 1:
        last -= 1
        text = next(iter(rows[last].cells.values())).text
        if last and any(map(str.isalpha, text)) and (rows[last].line > rows[last - 1].line + 1 or _NOTE.match(text)):
            end = last
    yield from filter(None, (rows[:end], rows[end:]) if last else (rows,))
