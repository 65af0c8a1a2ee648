"""A stored table as a data frame, and the tables that a question may be about."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from django.db.models import F, Q
from django.db.models.functions import Substr

from chat.calculating.words import QUANTITY, Phrase, stems_of
from knowledge.index.bm25 import bm25_search
from knowledge.models import Extraction, Table
from knowledge.retrieval.backends import corpus_in
from knowledge.retrieval.scope import Scope, extractions_in
from knowledge.text import tables
from knowledge.text.keywords import weighted_keywords
from knowledge.text.tables import CellType
from ragsite.accounts.identity import Reader

if TYPE_CHECKING:
    import pandas

MAX_DOCUMENTS, MAX_TABLES = 6, 16  # That are tried for one question.
MAX_VALUE_LENGTH = 120  # Characters. A longer cell is a note, and no question repeats it.
LONG_TABLE = 500_000  # Characters. Loading a longer one takes seconds, which a mere lookup is not worth.
MIN_FIGURES = 0.8  # The share of a text column's cells that must open with a number, for it to count as numbers.
SPREADSHEET = Q(extraction__media_type__regex="csv|tab-separated|spreadsheet|excel")
_FIGURE = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(?:st|nd|rd|th)?(?: ?\([^()]*\))?")  # Such as "157 (48)".


@dataclass(frozen=True, eq=False)
class Column:
    number: int
    header: str
    measure: tables.Measure
    texts: "pandas.Series"  # By the table's row. Totals and section labels are left out.
    values: "pandas.Series"  # Numbers with their scale applied, or dates to the day. Missing in a column of text.
    repeats: list[int]
    has_mixed_units: bool

    @property
    def is_text(self) -> bool:
        return self.measure.type == CellType.TEXT

    @property
    def is_date(self) -> bool:
        return self.measure.type == CellType.DATE

    @property
    def is_number(self) -> bool:
        return not (self.is_text or self.is_date)

    @property
    def is_quantity(self) -> bool:
        return not QUANTITY.isdisjoint(self.stems)

    @cached_property
    def stems(self) -> Phrase:
        return stems_of(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", self.header))

    @cached_property
    def distinct(self) -> list[str]:
        return [text for text in self.texts.unique() if text]

    @cached_property
    def variety(self) -> float:
        """The share of its filled cells that differ: 1 for a key, and little for a category."""
        return len(self.distinct) / max(int((self.texts != "").sum()), 1)

    @cached_property
    def is_year(self) -> bool:
        return self.is_number and bool(self.texts[self.values.notna()].str.fullmatch(r"(?:1[5-9]|20)\d\d").all())

    @cached_property
    def is_code(self) -> bool:
        """Whether it names rows by a number or a code, such as INV-4100."""
        is_named = bool({"id", "no", "number", "#", "ref", "code", "sku"} & set(self.stems[-1:]))
        return is_named or (self.is_text and all(re.fullmatch(r"\S*\d\S*", text) for text in self.distinct[:50]))


@dataclass(frozen=True, eq=False)
class Sheet:
    extraction_id: int
    title: str
    name: str  # The words of its file's name, its title, its sheet and its caption.
    is_spreadsheet: bool  # If not, it is a table within prose.
    table: tables.Table
    columns: list[Column]
    total_labels: list[str]

    @property
    def label(self) -> str:
        own = self.table.sheet if self.is_spreadsheet else self.table.name
        is_telling = own and own != self.title and not re.fullmatch(r"(?:Sheet|Tabelle|Feuil|Hoja) ?1", own)
        return f"{self.title} › {own}" if is_telling else self.title

    @property
    def size(self) -> int:
        return len(self.columns[0].texts)

    @cached_property
    def cells_by_stems(self) -> dict[Phrase, list[tuple[int, str]]]:
        """Each text's column, by the stems of the whole text."""
        found = defaultdict(list)
        for column in self.columns:
            is_searched = column.is_text or column.is_code
            for text in column.distinct if is_searched else column.texts[column.values.isna()].unique():
                if 0 < len(text) <= MAX_VALUE_LENGTH:
                    found[stems_of(text)].append((column.number, text))
        return dict(found)

    @cached_property
    def phrases_by_stem(self) -> dict[str, list[Phrase]]:
        found = defaultdict(list)
        for phrase in self.cells_by_stems:
            for stem in set(phrase):
                found[stem].append(phrase)
        return dict(found)

    @cached_property
    def vocabulary(self) -> set[str]:
        return {*stems_of(self.name), *(stem for each in self.columns for stem in each.stems), *self.phrases_by_stem}

    @cached_property
    def labels(self) -> list[Column]:
        """The columns that name a row: its code and its name, as far as it has them."""
        naming = [each for each in self.columns[:3] if (each.is_text or each.is_code) and each.variety > 0.5]
        return naming[: 2 if naming and naming[0].is_code else 1] or self.columns[:1]


def number_of(column: Column | None) -> int | None:
    return column.number if column else None


def sheets_for(question: str, scope: Scope, reader: Reader, with_prose: bool, with_long: bool = True) -> list[Sheet]:
    """Return the tables in scope whose documents best match the question's words. `with_prose`: not only sheets."""
    stored = Table.objects.filter(Q() if with_prose else SPREADSHEET, extraction__in=extractions_in(scope, reader))
    stored = stored if with_long else stored.filter(end__lte=F("start") + LONG_TABLE)
    holders = stored.order_by().values_list("extraction", flat=True).distinct()
    if len(wanted := list(holders[: MAX_DOCUMENTS + 1])) > MAX_DOCUMENTS:
        corpus = corpus_in(scope, reader, holders)
        wanted = list(bm25_search(corpus, weighted_keywords(question), MAX_DOCUMENTS)[1])[:MAX_DOCUMENTS]
    found = stored.filter(extraction__in=wanted).values_list("pk", "extraction", "start", "end")
    # Each document's largest table comes first, and then each one's next.
    sizes = defaultdict(list)
    for pk, extraction, start, end in found:
        sizes[extraction].append((start - end, pk))
    turns = sorted(
        (turn, wanted.index(key), pk) for key, own in sizes.items() for turn, (_, pk) in enumerate(sorted(own))
    )
    return [sheet for *_, pk in turns[:MAX_TABLES] if (sheet := load_sheet(pk)) and sheet.size]


@lru_cache(maxsize=2 * MAX_TABLES)
def load_sheet(table_id: int) -> Sheet | None:
    """Return a table that the caller has found through the reader's rights. Stored tables never change."""
    if (stored := Table.objects.filter(pk=table_id).first()) is None:
        return None
    table, piece = stored.typed(), Substr("text", stored.start + 1, stored.end - stored.start)
    extraction = Extraction.objects.filter(pk=stored.extraction_id)
    for text, title, path in extraction.values_list(piece, "title", "version__document__path"):
        name = " ".join(dict.fromkeys([PurePosixPath(path).stem, title, table.sheet, table.name, table.heading]))
        is_spreadsheet = Table.objects.filter(SPREADSHEET, pk=table_id).exists()
        columns = columns_of(table, text, table.start)
        firsts = (table.cells(row)[0] for row in table.totals)
        totals = [text[cell.start - table.start : cell.end - table.start] for cell in firsts]
        return Sheet(stored.extraction_id, title, name, is_spreadsheet, table, columns, totals) if columns else None
    return None


def columns_of(table: tables.Table, text: str, text_start: int = 0) -> list[Column]:
    import pandas  # Slow to import, and most processes never calculate.

    skipped = {*table.totals, *table.sections}
    rows = [row for row in range(len(table.row_starts)) if row not in skipped]
    cells = [table.cells(row) for row in rows]
    columns = []
    for number, column in enumerate(table.columns):
        own = [row[number] for row in cells]
        texts = [text[cell.start - text_start : cell.end - text_start].strip() for cell in own]
        measure, values = column.measure, [_value_of(cell, column.measure) for cell in own]
        if not column.values and (figures := _figures_in(texts)):
            measure, values = tables.Measure(CellType.NUMBER), list(figures)
        units = {(cell.measure.type, cell.measure.unit) for cell in own if cell.value is not None and cell.measure.unit}
        series = (
            pandas.Series(texts, rows, dtype="str"),
            pandas.Series(values, rows, dtype="str" if measure.type == CellType.DATE else "float"),
        )
        columns.append(Column(number, column.header or column.letter, measure, *series, column.repeats, len(units) > 1))
    return columns


def _value_of(cell: tables.Cell, measure: tables.Measure) -> float | str | None:
    if isinstance(cell.value, str):
        return f"{cell.value}-01"[:10] if measure.type == CellType.DATE else None
    is_alike = (cell.measure.type == CellType.PERCENTAGE) == (measure.type == CellType.PERCENTAGE)
    return (
        cell.value * cell.measure.scale
        if cell.value is not None and is_alike and measure.type != CellType.DATE
        else None
    )


def _figures_in(texts: list[str]) -> list[float | None]:
    found = [_FIGURE.fullmatch(text) for text in texts]
    is_figures = sum(map(bool, found)) >= max(MIN_FIGURES * sum(map(bool, texts)), 1)
    # Bare digits in a column of text were found to be codes, such as postcodes.
    if not is_figures or all(text.isdecimal() for text in texts if text):
        return []
    return [float(each[1].replace(",", "")) if each else None for each in found]
