"""Layout analysis: turns positioned words, from a PDF's text layer or from OCR, into blocks."""

from knowledge.parsing.pages.blocks import assemble
from knowledge.parsing.pages.columns import in_columns, top_down
from knowledge.parsing.pages.grids import find_grids, lines_with_tables
from knowledge.parsing.pages.headers_footers import without_headers_footers
from knowledge.parsing.pages.lines import Line, attach, line_of
from knowledge.parsing.pages.page import Page
from knowledge.parsing.pages.rows import with_unruled_tables
from knowledge.text.blocks import Block


def lines_on(page: Page) -> list[Line]:
    lines = lines_with_tables(page, find_grids(page.rules))
    for word in page.fields:
        attach(line_of([word], page), lines)
    return [line for line in lines if line.cells]


def blocks_of(pages: list[list[Line]]) -> list[Block]:
    arranged = (top_down(with_unruled_tables(in_columns(lines))) for lines in without_headers_footers(pages))
    return assemble([line for lines in arranged for line in lines])
