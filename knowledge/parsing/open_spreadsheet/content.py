"""Reads the text of an ODS cell, and what floats over it."""

import base64
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree
from PIL import Image

from knowledge.parsing.elements import attributes, name_of
from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.office.pictures import Picture, Shares
from knowledge.parsing.open_spreadsheet.styles import Styles, colour, points
from knowledge.parsing.reading import Context
from knowledge.parsing.sheets import link_address
from knowledge.parsing.sheets.geometry import Rectangle
from knowledge.parsing.sheets.sheet import Drawing, Sheet
from knowledge.parsing.sheets.styles import Font, Run

_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_UNSHOWN = {"annotation", "ruby-text", "hidden-text"}


def runs_of(paragraph: Any, styles: Styles, outer: Run) -> Iterator[Run]:
    open_runs = [outer]
    walk = etree.iterwalk(paragraph, events=("start", "end"))
    for event, element in walk:
        name = name_of(element)
        if event == "end":
            open_runs.pop()
            if element.tail and element is not paragraph:
                yield open_runs[-1]._replace(text=element.tail)
            continue
        own, run = attributes(element), open_runs[-1]
        if name == "span":
            run = styles.run(run, "text", own.get("style-name", ""))
        elif name == "a":
            run = run._replace(link=_address(own.get("href", "")))
        open_runs.append(run)
        if name in _UNSHOWN:
            walk.skip_subtree()
        elif text := _SPACES.get(name) or element.text:
            yield run._replace(text=text)


class DrawingReader:
    def __init__(self, archive: zipfile.ZipFile, styles: Styles, context: Context) -> None:
        self.archive, self.styles, self.context = archive, styles, context
        self.names = set(archive.namelist())
        self.controls: dict[str, tuple[str, dict[str, str]]] = {}
        self.frames: list[tuple[Sheet, int, tuple[int, int], dict[str, str]]] = []

    def add_forms(self, forms: Any) -> None:
        for element in forms.iter(etree.Element):
            own = attributes(element)
            self.controls[own.get("id", "")] = name_of(element), own

    def add(self, sheet: Sheet, shape: Any, cell: tuple[int, int] | None, is_hidden: bool = False) -> None:
        """Add a shape, or those of a group. `cell` is where it is anchored, unless that is to the sheet."""
        pending = [(shape, is_hidden)]
        while pending:
            element, is_hidden = pending.pop()
            name, own = name_of(element), attributes(element)
            is_hidden = is_hidden or own.get("display") in {"none", "printer"} or own.get("layer") == "hidden"
            if name in {"g", "a", "shapes"}:
                pending += [(each, is_hidden) for each in reversed(element)]
            elif name == "control":
                self._add_control(sheet, own.get("control", ""), cell, is_hidden)
            elif drawing := self._drawing(sheet, element, own.get("style-name", "")):
                self.frames.append((sheet, len(sheet.drawings), cell or (0, 0), own))
                sheet.drawings.append(drawing._replace(row=cell[0] if cell else 0, is_hidden=is_hidden))

    def place_all(self) -> None:
        """Give each drawing its place, which needs the sizes of all rows."""
        for sheet, index, (row, column), own in self.frames:
            x, y, width, height = (points(own.get(name, "")) for name in ("x", "y", "width", "height"))
            if width and height and "transform" not in own:
                left, top = sheet.axes[0].start(column) + (x or 0), sheet.axes[1].start(row) + (y or 0)
                place = Rectangle(left, top, left + width, top + height)
                sheet.drawings[index] = sheet.drawings[index]._replace(place=place, layer=int(own.get("z-index", 0)))

    def _drawing(self, sheet: Sheet, shape: Any, style: str) -> Drawing | None:
        if (embedded := next(shape.iterchildren("{*}object", "{*}object-ole", "{*}plugin"), None)) is not None:
            is_chart = b"<chart:chart" in self._part(f"{attributes(embedded).get('href', '')}/content.xml")
            sheet.has_charts |= is_chart
            sheet.has_unread_objects |= not is_chart
            return None
        outer = Run("", Font(colour=None))
        paragraphs = [
            list(runs_of(each, self.styles, outer)) for each in shape.iter("{*}p", "{*}h") if _is_outermost(each)
        ]
        look = self.styles.properties("graphic", style)
        if (image := shape.find("{*}image")) is None:
            is_opaque = look.get("fill") == "solid" and look.get("opacity", "100%") == "100%"
            is_box = is_opaque and name_of(shape) in {"rect", "custom-shape", "frame"}
            return Drawing(0, paragraphs, fill=colour(look.get("fill-color", "")) if is_box else None)
        address = attributes(image).get("href", "")
        data = base64.b64decode(image.findtext("{*}binary-data") or "") or self._part(address)
        description = shape.findtext("{*}desc") or shape.findtext("{*}title") or ""
        crop = _crop(data, look.get("clip", ""))
        return Drawing(0, paragraphs, Picture(data, "" if data else _address(address), description, crop))

    def _part(self, address: str) -> bytes:
        name = address.removeprefix("./")
        data = self.archive.read(name) if name in self.names else b""
        self.context.unpack(len(data))
        return data

    def _add_control(self, sheet: Sheet, key: str, cell: tuple[int, int] | None, is_hidden: bool) -> None:
        kind, own = self.controls.get(key, ("", {}))
        text = own.get("label") or own.get("current-value", "")
        if kind in {"checkbox", "radio"}:
            is_ticked = own.get("current-state") == "checked" or own.get("current-selected") == "true"
            text = f"{TICKED if is_ticked else UNTICKED} {own.get('label', '')}".strip()
            if cell and not is_hidden:
                sheet.check_boxes.append((*cell, text))
                return
        if kind not in {"button", "password"}:
            sheet.drawings.append(Drawing(cell[0] if cell else 0, [[Run(text, Font())]], is_hidden=is_hidden))


def _is_outermost(paragraph: Any) -> bool:
    return next(paragraph.iterancestors("{*}p", "{*}h"), None) is None


def _crop(data: bytes, clip: str) -> Shares:
    """Return what is cut off a picture's sides, from lengths that are measured on it at its own resolution."""
    sides = [0 if "-" in side else points(side) or 0 for side in re.findall(r"[-\w.]+", clip.removeprefix("rect"))]
    if len(sides) != 4 or not any(sides):
        return 0, 0, 0, 0
    try:
        with Image.open(io.BytesIO(data)) as image:
            dots = float(image.info.get("dpi", (0,))[0]) or 96
            width, height = (side * 72 / dots for side in image.size)
    except (OSError, ValueError, Image.DecompressionBombError):
        return 1, 1, 1, 1
    top, right, bottom, left = sides
    return left / width, top / height, right / width, bottom / height


def _address(address: str) -> str:
    """Return a link's address. One within the file leads to its sheet."""
    if address.startswith("#"):
        return link_address("", re.sub(r"\.\$?[A-Z]+\$?\d+(?::.*)?$", "", address[1:].lstrip("$")) + "!")
    return address.removeprefix("../")  # The file counts as a folder.
