"""Reads Jupyter notebooks of nbformat 3 and 4, as they were last saved. Nothing is run."""

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext, ngettext

from knowledge.parsing.decoding import read_text
from knowledge.parsing.embedded_pictures import SVG, picture_blocks
from knowledge.parsing.html import read_markup
from knowledge.parsing.markdown import read_markdown
from knowledge.parsing.positions import set_position
from knowledge.parsing.reading import Context, OverLimit, Reading, Unreadable
from knowledge.text.blocks import Block, Kind
from ragsite.text import clean, first_lines, shorten

Node = Mapping[str, Any]

MAX_WARNINGS = 50
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", SVG)
_VERSION_3_TYPES = {
    **{"png": "image/png", "jpeg": "image/jpeg", "svg": SVG},
    **{"html": "text/html", "markdown": "text/markdown", "latex": "text/latex", "text": "text/plain"},
}
_HIDING_TAG = re.compile(r"(?:remove|hide)[-_](cell|input|output)s?")
_HIDING_FLAGS = {"source_hidden": "input", "hide_input": "input", "outputs_hidden": "output", "hide_output": "output"}
# What Python prints for an object that has no text of its own, such as a plot's axes.
_OBJECT = re.compile(r"[\[(]?<[A-Za-z_][^\n]*(?: at 0x[0-9a-fA-F]+| object| Axes)>[\])]?|<Axes[^\n]*>")
_INTERACTIVE = re.compile(r"widget-view|plotly|vega|bokehjs_exec")
_CELL_LANGUAGE = re.compile(r"%%(bash|sh|sql|html|javascript|js|perl|ruby|R|latex)\b")


def read(path: Path, context: Context) -> Reading:
    notebook = json.loads(read_text(path, context), strict=False)
    cells = (
        notebook["cells"] if "cells" in notebook else [c for sheet in notebook["worksheets"] for c in sheet["cells"]]
    )
    metadata = notebook.get("metadata") or {}
    language = (metadata.get("kernelspec") or {}).get("language") or (metadata.get("language_info") or {}).get("name")
    reader = _CellReader(context, str(language or "").lower())
    damaged = []
    for number, cell in enumerate(cells, 1):
        context.report((number - 1) / len(cells))
        try:
            blocks = reader.blocks(cell, number)
        except OverLimit:
            raise
        except (Unreadable, AttributeError, KeyError, TypeError, ValueError):  # It is not what nbformat describes.
            damaged.append(number)
            continue
        reader.reading.blocks += set_position(blocks, gettext("Cell {number}").format(number=number))
    reader.reading.warnings = first_lines(list(dict.fromkeys(reader.reading.warnings)), MAX_WARNINGS)
    for numbers, message in (
        (damaged, gettext("The notebook is damaged in {cells}, which could not be read.")),
        (list(reader.interactive), gettext("The interactive output of {cells} was not read.")),
    ):
        if numbers:
            reader.reading.warnings.append(message.format(cells=_cell_list(numbers)))
    for part, place in (("input", gettext("the source of {cells}")), ("output", gettext("the output of {cells}"))):
        if reader.hidden[part]:
            context.leaves_out(place.format(cells=_cell_list(reader.hidden[part])))
    return reader.reading


@dataclass
class _CellReader:
    context: Context
    language: str
    reading: Reading = field(default_factory=lambda: Reading([]))
    hidden: dict[str, list[int]] = field(default_factory=lambda: {"input": [], "output": []})
    interactive: dict[int, None] = field(default_factory=dict)

    def blocks(self, cell: Node, number: int) -> list[Block]:
        source, outputs = _text(cell.get("source", cell.get("input"))), cell.get("outputs") or []
        left_out = set()
        for part in _hidden_parts(cell):
            if source.strip() if part == "input" else outputs:
                self.hidden[part].append(number)
                left_out |= set() if self.context.reads_hidden else {part}
        blocks = [] if "input" in left_out else self._source(cell, source, number)
        for output in [] if "output" in left_out else _with_streams_joined(outputs):
            blocks += self._output(output, number)
        return blocks

    def _source(self, cell: Node, source: str, number: int) -> list[Block]:
        kind = cell["cell_type"]
        if kind == "code":
            magic = _CELL_LANGUAGE.match(source)
            return [Block(Kind.CODE, source, label=magic[1].lower() if magic else cell.get("language", self.language))]
        if kind == "heading":
            return read_markdown(
                f"{'#' * min(cell.get('level', 1), 6)} {' '.join(source.split())}", self.context
            ).blocks
        if kind == "raw" and not (number == 1 and source.startswith("---")):  # That is front matter.
            return [Block(Kind.CODE, source)]
        attachments = cell.get("attachments") or {}

        def find_picture(address: str) -> bytes | None:
            name = address.removeprefix("attachment:")
            return _picture_in(attachments.get(unquote(name)) or attachments.get(name) or {})

        markdown = read_markdown(source, self.context, find_picture)
        self.reading.warnings += markdown.warnings
        if number == 1:
            self.reading.title, self.reading.properties = markdown.title, markdown.properties
        return markdown.blocks

    def _output(self, output: Node, number: int) -> list[Block]:
        if output["output_type"] in {"error", "pyerr"}:
            traceback = "\n".join(output.get("traceback") or [f"{output.get('ename')}: {output.get('evalue')}"])
            return [_printed(traceback)]
        data = output.get("data") or {kind: output[key] for key, kind in _VERSION_3_TYPES.items() if key in output}
        if picture := _picture_in(data):
            return picture_blocks(picture, self.context)
        for kind, read_rich_text in (("text/html", read_markup), ("text/markdown", read_markdown)):
            rich = read_rich_text(_text(data[kind]), self.context) if kind in data else Reading([])
            self.reading.warnings += rich.warnings
            if rich.warnings or any(block.plain_text.strip() or block.target for block in rich.blocks):
                return rich.blocks
        if any(_INTERACTIVE.search(kind) for kind in data):
            self.interactive[number] = None
            return []
        if "text/latex" in data:
            return [Block(Kind.PARAGRAPH, _text(data["text/latex"]))]
        text = _text(data.get("text/plain"))
        return [] if _OBJECT.fullmatch(text.strip()) else [_printed(text)]


def _hidden_parts(cell: Node) -> set[str]:
    """Return which of "input" and "output" are folded away in Jupyter, or left out when the notebook is published."""
    metadata = cell.get("metadata") or {}
    flags = {**metadata, **(metadata.get("jupyter") or {})}
    parts = {part for flag, part in _HIDING_FLAGS.items() if flags.get(flag)}
    parts |= {match[1] for tag in metadata.get("tags") or [] if (match := _HIDING_TAG.fullmatch(tag.lower()))}
    if metadata.get("cellView") == "form":  # Colab shows a form in place of the code.
        parts.add("input")
    return {"input", "output"} if "cell" in parts else parts


def _with_streams_joined(outputs: list[Node]) -> list[Node]:
    """Return the outputs with each run of one stream as one, since the kernel sends it in arbitrary pieces."""
    joined: list[Node] = []
    for (kind, _), run in groupby(outputs, lambda each: (each["output_type"], each.get("name", each.get("stream")))):
        alike = list(run)
        joined += [{"output_type": kind, "text": [_text(one["text"]) for one in alike]}] if kind == "stream" else alike
    return joined


def _printed(text: str) -> Block:
    """Return output as a terminal leaves it: a progress bar's line is the last that was written over it."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return Block(Kind.CODE, clean(re.sub(r"\x1b\[\?\d+[hl]", "", "\n".join(lines))), label="output")


def _picture_in(data: Node) -> bytes | None:
    kind = next((kind for kind in _PICTURE_TYPES if kind in data), None)
    if kind is None:
        return None
    content = _text(data[kind]).encode()
    return content if content.lstrip().startswith(b"<") else base64.b64decode(content + b"==")


def _text(value: str | list[str] | None) -> str:
    return value if isinstance(value, str) else "".join(value or [])


def _cell_list(numbers: list[int]) -> str:
    listed = shorten(", ".join(map(str, numbers)), 200)
    return ngettext("cell {numbers}", "cells {numbers}", len(numbers)).format(numbers=listed)
