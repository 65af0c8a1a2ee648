"""Makes real PDF, Word and Excel files from Markdown, so that the demo's text is kept as text."""

import html
import io
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

import docx
import openpyxl
from markdown_it import MarkdownIt
from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import getSampleStyleSheet

from knowledge.parsing.html import read_markup
from knowledge.parsing.reading import Context
from knowledge.text.blocks import Block, Kind

PAGE_BREAK = "\n---\n"


def render_file(filename: str, markdown: str) -> bytes:
    """Render Markdown in the format of the name's suffix. A rule (`---`) starts a new page of a PDF."""
    output = io.BytesIO()
    match PurePosixPath(filename).suffix:
        case ".pdf":
            _write_pdf(markdown, output)
        case ".docx":
            _write_word(markdown, output)
        case ".xlsx":
            _write_excel(markdown, output)
        case ".html":
            return f'<!doctype html>\n<meta charset="utf-8">\n{_html(markdown)}'.encode()
        case _:
            return markdown.encode()
    return output.getvalue()


def _html(markdown: str) -> str:
    return str(MarkdownIt("js-default").render(markdown))


def _parts(markdown: str) -> Iterator[Block | list[list[str]]]:
    """Yield the blocks, and each table as a list of rows."""
    for is_table, blocks in groupby(
        read_markup(_html(markdown), Context()).blocks, key=lambda block: bool(block.cells)
    ):
        if is_table:
            yield [[cell.text for cell in block.cells] for block in blocks]
        else:
            yield from blocks


def _write_pdf(markdown: str, output: io.BytesIO) -> None:
    styles = getSampleStyleSheet()
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "grey"), ("RIGHTPADDING", (0, 0), (-1, -1), 18)]
    story = []
    for page in markdown.split(PAGE_BREAK):
        for part in _parts(page):
            if isinstance(part, list):
                story.append(platypus.Table(part, style=grid, hAlign="LEFT", spaceBefore=10, spaceAfter=10))
            else:
                style = styles[f"Heading{part.level}" if part.kind == Kind.HEADING else "BodyText"]
                story.append(platypus.Paragraph(html.escape(part.text), style))
        story.append(platypus.PageBreak())

    def add_footer(canvas: Any, document: Any) -> None:
        canvas.setFont("Helvetica", 8)
        canvas.drawString(78, 40, f"Page {document.page}")

    footer = {"onFirstPage": add_footer, "onLaterPages": add_footer} if PAGE_BREAK in markdown else {}
    platypus.SimpleDocTemplate(output, pagesize=A4, invariant=True).build(story[:-1], **footer)


def _write_word(markdown: str, output: io.BytesIO) -> None:
    document = docx.Document()
    for part in _parts(markdown):
        if isinstance(part, list):
            table = document.add_table(0, len(part[0]), style="Light Grid Accent 1")
            for row in part:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
        elif part.kind == Kind.HEADING:
            document.add_heading(part.text, part.level - 1)
        elif part.kind == Kind.ITEM:
            marker, text = part.text.split(" ", 1)
            document.add_paragraph(text, "List Bullet" if marker == "-" else "List Number")
        else:
            document.add_paragraph(part.text)
    document.save(output)


def _write_excel(markdown: str, output: io.BytesIO) -> None:
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for part in _parts(markdown):
        if isinstance(part, Block) and part.level == 1:
            workbook.properties.title = part.text
        elif isinstance(part, Block):
            sheet = workbook.create_sheet(part.text)
        else:
            for number, row in enumerate(part, 1):
                for column, text in enumerate(row, 1):
                    cell = sheet.cell(number, column, text)
                    sheet.column_dimensions[cell.column_letter].width = 28
                    if re.fullmatch(r"€[\d,]+", text):
                        cell.value, cell.number_format = int(re.sub(r"\D", "", text)), '"€"#,##0'
    workbook.save(output)
