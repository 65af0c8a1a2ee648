"""Reads what a shape or frame is and holds, apart from its text."""

import io
import re
from base64 import b64decode
from contextlib import suppress
from typing import Any

from lxml import etree
from PIL import Image

from knowledge.parsing.colours import UNKNOWN, Fill
from knowledge.parsing.elements import attributes, name_of, points
from knowledge.parsing.equations.mathml import linear_text
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.omissions import Unread
from knowledge.parsing.office.pictures import Picture, Shares
from knowledge.parsing.office.shapes import Shape
from knowledge.parsing.opendocument.forms import control_text
from knowledge.parsing.opendocument.package import Package, link_address
from knowledge.parsing.opendocument.styles import Style
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind

SCREEN_DPI = 96  # Of a picture that states none.
_LINES = {"line", "connector", "measure", "polyline"}
_OUTLINES = {"custom-shape", "rect", "ellipse", "circle", "polygon", "regular-polygon", "path", "caption"}
SHAPES = {*_LINES, *_OUTLINES, "frame", "control"}
_RECTANGLES = {"rectangle", "round-rectangle", "ooxml-rect", "ooxml-roundRect", "mso-spt202", "flowchart-process"}
_TRANSFORM = re.compile(r"(\w+) ?\(([^()]*)\)")


def shape_of(element: Any, style: Style, package: Package) -> Shape:
    stated = attributes(element)
    geometry = next(map(attributes, element.iterfind("{*}enhanced-geometry")), {})
    shape = Shape(_area(stated), fill=fill_of(element, style), is_hidden=stated.get("display") == "none")
    shape.is_rectangle = name_of(element) in ("rect", "frame") or geometry.get("type") in _RECTANGLES
    is_turned = re.search(r"(?:rotate|skew.|matrix) ?\((?!-?0\))", stated.get("transform", ""))
    shape.is_upright = not is_turned and style.other.get("mirror", "none") == "none"
    if (control := package.controls.get(stated.get("control", ""))) is not None:
        shape.blocks = [Block(Kind.PARAGRAPH, text)] if (text := control_text(control)) else []
    # A frame holds alternatives, of which a program shows the first that it can.
    held = next((each for each in element if name_of(each) not in ("title", "desc", "event-listeners")), None)
    match "" if held is None or name_of(element) != "frame" else name_of(held):
        case "image":
            shape.picture = _picture(element, style, package, shape.area)
        case "object":
            _add_object(shape, held, package)
        case "plugin":
            shape.unread = Unread.MEDIA
        case "object-ole" | "applet" | "floating-frame":
            shape.unread = Unread.OBJECT
    return shape


def fill_of(element: Any, style: Style) -> Fill:
    name = name_of(element)
    if name in _LINES or name == "control":
        return None
    if name == "frame":
        return UNKNOWN if element.find("{*}text-box") is None else style.fill
    return style.fill if "fill" in style.other else UNKNOWN  # Programs differ in their default.


def _area(stated: dict[str, str]) -> Area | None:
    if "x1" in stated:
        ends = [(points(stated.get(f"x{end}")), points(stated.get(f"y{end}"))) for end in "12"]
        return Area.around(Area(*end, *end) for end in ends)
    if "width" not in stated:
        return None
    left, top = points(stated.get("x")), points(stated.get("y"))
    area = Area(left, top, left + points(stated["width"]), top + points(stated.get("height")))
    for name, arguments in _TRANSFORM.findall(stated.get("transform", "")):
        if name == "translate":
            across, down, *_ = map(points, [*arguments.replace(",", " ").split(), "", ""])
            area = Area(area.left + across, area.top + down, area.right + across, area.bottom + down)
        elif name == "rotate" and re.fullmatch(r"-?\d{1,3}(?:\.\d+)?(?:[Ee]-\d+)?", arguments):
            area = area.rotated(-float(arguments), 0, 0)
        elif not name.startswith("skew"):
            return None
    return area


def _picture(frame: Any, style: Style, package: Package, area: Area | None) -> Picture:
    images = frame.findall("{*}image")
    # A drawing comes with a bitmap of it, whose text can be recognised.
    image = next((each for each in images if attributes(each).get("href", "").endswith(".png")), images[0])
    address, description = (
        attributes(image).get("href", ""),
        frame.findtext("{*}desc") or frame.findtext("{*}title") or "",
    )
    if re.match(r"\.\./|/|[A-Za-z][\w+.-]*:", address):
        return Picture(address=link_address(address), description=description)
    data = package.data(address)
    with suppress(ValueError):
        data = data or b64decode(image.findtext("{*}binary-data") or "")
    length = max(area.width, area.height) if area else 0
    return Picture(data, description=description, crop=_crop(data, style.other.get("clip", "")), length=length)


def _crop(data: bytes, clip: str) -> Shares:
    """Return the shares that are cut off. They are stated as lengths, at the picture's own resolution."""
    top, right, bottom, left, *_ = map(points, [*re.findall(r"[-\d.]+[a-z]*|auto", clip), "", "", "", ""])
    if max(top, right, bottom, left) <= 0:
        return 0, 0, 0, 0
    try:
        with Image.open(io.BytesIO(data)) as image:
            across, down = (dpi if dpi > 1 else SCREEN_DPI for dpi in image.info.get("dpi", (0, 0)))
            width, height = image.width * 72 / float(across), image.height * 72 / float(down)
    except (OSError, ValueError, Image.DecompressionBombError):
        return 1, 1, 1, 1  # What is cut off is not known, so none of it is shown.
    return left / width, top / height, right / width, bottom / height


def _add_object(shape: Shape, held: Any, package: Package) -> None:
    shape.unread, root = Unread.OBJECT, held[0] if len(held) else None
    if address := attributes(held).get("href"):
        with suppress(etree.XMLSyntaxError):
            root = package.root(f"{address}/content.xml")
    if root is None:
        return
    if name_of(root) == "math":
        shape.blocks, shape.unread = [Block(Kind.PARAGRAPH, linear_text(root))], None
    elif (chart := root.find("{*}body/{*}chart/{*}chart")) is not None:
        shape.blocks = _chart_blocks(chart)
        shape.unread = None if any(block.cells for block in shape.blocks) else Unread.CHART


def _chart_blocks(chart: Any) -> list[Block]:
    """Return a chart's titles, and its data as a table."""
    titles = [_text(title) for title in chart.iter("{*}title", "{*}subtitle")]
    rows = [[_text(cell) for cell in row] for row in chart.iter("{*}table-row")]
    if rows and rows[0]:
        rows[0][0] = rows[0][0] or "Category"
    return [Block(Kind.PARAGRAPH, title) for title in titles] + table_blocks(rows)


def _text(element: Any) -> str:
    text = " ".join("".join(each.itertext()) for each in element.iter("{*}p"))
    return "" if text == "NaN" else text
