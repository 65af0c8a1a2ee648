"""Layout analysis: turns positioned words, from a PDF's text layer or from OCR, into blocks."""

from typing import NamedTuple

from knowledge.parsing.pages.blocks import assemble
from knowledge.parsing.pages.columns import in_columns, top_down
from knowledge.parsing.pages.grids import find_grids, horizontal_rules
from knowledge.parsing.pages.headers_footers import without_headers_footers
from knowledge.parsing.pages.lines import Line, attach, line_of
from knowledge.parsing.pages.page import Page, Rectangle
from knowledge.parsing.pages.page_breaks import closing_rows, with_table_headers, with_tables_joined
from knowledge.parsing.pages.ruled import lines_with_tables
from knowledge.parsing.pages.table_units import with_units
from knowledge.parsing.pages.unruled import with_unruled_tables
from knowledge.text.blocks import Block


class PageLines(NamedTuple):
    lines: list[Line]
    rules: list[Rectangle]  # The horizontal ones.


def lines_on(page: Page) -> PageLines:
    across = horizontal_rules(page.rules)
    lines = lines_with_tables(page, find_grids(across, page.rules))
    for word in page.fields:
        attach(line_of([word], page), lines)
    return PageLines([line for line in lines if line.cells], across)


def blocks_of(pages: list[PageLines]) -> list[Block]:
    arranged: list[Line] = []
    for page, kept in zip(pages, without_headers_footers([page.lines for page in pages]), strict=True):
        lines = in_columns(with_table_headers(page.lines, kept))
        arranged += top_down(with_unruled_tables(lines, page.rules, closing_rows(arranged)))
    return assemble(with_units(with_tables_joined(arranged)))
