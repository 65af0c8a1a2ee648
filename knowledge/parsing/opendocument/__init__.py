"""Reads OpenDocument text, presentations and drawings, and their templates."""

import zipfile
from pathlib import Path

from knowledge.parsing.office.margins import with_margins
from knowledge.parsing.office.pictures import CAPTION_LENGTH
from knowledge.parsing.office.slides import read_slides
from knowledge.parsing.office.writer import Writer
from knowledge.parsing.opendocument.flow import FlowReader
from knowledge.parsing.opendocument.package import Package
from knowledge.parsing.opendocument.pages import margin_scope, margins_of, page_scope, text_width
from knowledge.parsing.opendocument.slides import SlideReader
from knowledge.parsing.opendocument.styles import Styles
from knowledge.parsing.reading import Context, Reading


def read(path: Path, context: Context) -> Reading:
    with zipfile.ZipFile(path) as archive:
        package = Package(archive)
        body = package.content.find("{*}body")
        if body is None:  # A template may hold only styles.
            return Reading([])
        is_presentation = body.find("{*}presentation") is not None
        writer = Writer(context, "slide" if is_presentation else "page")
        # Each part has automatic styles of its own, whose names may be the same.
        content = FlowReader(package, Styles(package.styles, package.content), writer)
        masters = FlowReader(package, Styles(package.styles), writer)
        if is_presentation or body.find("{*}drawing") is not None:
            pages = body.findall("*/{*}page")
            return read_slides(map(SlideReader(content, masters).slide, pages), len(pages), writer)
        used = masters.styles.masters_for(content.styles, body)
        scope = page_scope(body, used, content.styles, masters.styles)
        writer.text_width = text_width(used, masters.styles) or writer.text_width
        content.is_scan = sum(len(text.strip()) for text in body.itertext()) < CAPTION_LENGTH
        blocks = content.blocks(body, scope)
        scope = margin_scope(scope, used, masters.styles)
        header, footer = (
            [block for margin in margins_of(used, kind) for block in masters.blocks(margin, scope)]
            for kind in ("header", "footer")
        )
    return writer.finish(with_margins(blocks, header, footer))
