"""Reads CSV and TSV. Cells keep their spelling: `NA`, `007` and `1.230` stay as they are."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing.decoding import read_text
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.tables.regions import sheet_blocks
from knowledge.parsing.tables.rows import Hints, Row, column_letter
from knowledge.text.blocks import TableCell
from knowledge.text.garbage import collection_paused
from ragsite.text import clean

SEPARATORS = "\t;|,"  # Of two that fit equally well, the earlier is less likely to be part of the text.
NO_SEPARATOR = "\0"  # For a single column; cleaned text never has it.
SAMPLE = 65536  # Characters.
_ONE_VALUE = re.compile(r"\W*\d[\d.]*(?:,\d+)+[\d.]*\W*|[^,]+(?:, [^,]+)+")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_FENCED = re.compile(r"```[a-z]*\n(.*\n)```\n?", re.S)  # As it is copied from a chat.

csv.field_size_limit(2**31 - 1)


@collection_paused()
def read(path: Path, context: Context) -> Reading:
    rows, unclosed = rows_of(clean(read_text(path, context)))
    warning = gettext("Line {line} has a quotation mark that does not pair up; check that row.")
    blocks = [block for _, block in sheet_blocks(list(_filled(rows)), Hints())]
    return Reading(blocks, warnings=[warning.format(line=unclosed)] if unclosed else [])


def rows_of(text: str) -> tuple[list[list[str]], int]:
    """Return the rows, and the number of the first line with a stray quotation mark, or 0."""
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    fits = {separator: _fit(text[:SAMPLE], separator) for separator in SEPARATORS} | {NO_SEPARATOR: 0.3}
    separator = declared[1] if declared else max(fits, key=fits.__getitem__)
    return _rows(text, separator)


def is_plainly_a_table(opening: str) -> bool:
    """Return whether text is delimited, by its content alone. Prose puts a space after its commas."""
    text = clean(opening)
    return text.count("\n") > 2 and any(
        _fit(text, separator) > 0.9 and text.count(f"{separator} ") * 4 < text.count(separator)
        for separator in SEPARATORS
    )


def _filled(rows: list[list[str]]) -> Iterator[Row]:
    """Yield the rows that hold text, with the references that a spreadsheet would give their cells."""
    letters = list(map(column_letter, range(max(map(len, rows), default=0))))
    for number, row in enumerate(rows, 1):
        digits = str(number)
        cells = {
            column: TableCell(text, (), 1, False, None, letters[column] + digits)
            for column, text in enumerate(row)
            if text and not text.isspace()
        }
        if cells:
            yield Row(number, cells, number)


def _fit(sample: str, separator: str) -> float:
    """Score a separator, roughly by the share of rows that it cuts into the same number of cells."""
    rows = [row for row in _rows(sample, separator)[0] if "".join(row).strip()]
    cut = [row for row in rows if len(row) > 1]
    if not cut:
        return 0
    usual, agreeing = Counter(map(len, cut)).most_common(1)[0]
    with_commas = (line for line in sample.split("\n")[:-1] or [sample] if "," in line)
    # Under a heading that has no comma, "1,200" and "Smith, Ann" are single values.
    if separator == "," and len(rows[0]) == 1 and all(map(_ONE_VALUE.fullmatch, with_commas)):
        return 0
    left_quoted = sum(cell.endswith('"') for row in cut for cell in row) / (usual * len(rows))
    return (agreeing + len(cut)) / (2 * len(rows)) - min(left_quoted, 0.2) + 0.04 * (separator != ",")


def _rows(text: str, separator: str) -> tuple[list[list[str]], int]:
    """Split as `rows_of` does, at a known separator. A stray quotation mark affects only its own line."""
    lines = io.StringIO(text).readlines()
    rows: list[list[str]] = []
    position = unclosed = 0
    while position < len(lines):
        start, rest = position, (lines[index] for index in range(position, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                rows.append(row)
                position = start + reader.line_num
        except csv.Error:
            line, position = lines[position].rstrip("\n"), position + 1
            if line.count('"') % 2:
                unclosed = unclosed or position
                rows.append(line.split(separator))
            else:
                rows.append(_lenient_cells(line, separator))
    return rows, unclosed


def _lenient_cells(line: str, separator: str) -> list[str]:
    """Split a line whose quotes are padded with spaces, or cover only part of a cell."""
    gap = re.escape(separator)
    cells = re.findall(rf'(?:^|{gap}) *(?:"((?:[^"]|"")*)" *(?={gap}|$)|([^{gap}]*))', line)
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]
