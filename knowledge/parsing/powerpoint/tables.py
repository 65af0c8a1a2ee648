"""Reads the cells of a slide's table, with their places and colours."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from knowledge.parsing.colours import UNKNOWN, Fill
from knowledge.parsing.elements import A
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.shapes import Shape, TextFrame
from knowledge.parsing.office.text import Paragraph
from knowledge.parsing.powerpoint.markup import ON, attribute, number, points
from knowledge.parsing.powerpoint.theme import Theme, stated_fill

ANCHORS = {"ctr": 0.5, "b": 1.0}
DEFAULT_STYLE = "{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}"  # Programs use it without defining it.


def add_table(
    shape: Shape, table: Any, theme: Theme, styles: Any, read_text: Callable[[Any, Fill], list[Paragraph]]
) -> None:
    """Give the shape its rows. `read_text` takes a text body and the colour that the table's style gives it."""
    properties, rows = table.findall(f"{A}tblPr"), table.findall(f"{A}tr")
    is_on = {name: attribute(properties, name) in ON for name in ("firstRow", "lastRow", "firstCol", "lastCol")}
    style = table.findtext(f"{A}tblPr/{A}tableStyleId")
    body_colour = _text_colour(style, styles, theme) if style else None
    area = shape.area or Area(0, 0, 0, 0)
    widths = [points(column.get("w")) for column in table.iterfind(f"{A}tblGrid/{A}gridCol")]
    lefts, tops = (
        _edges(widths, area.left, area.width),
        _edges([points(r.get("h")) for r in rows], area.top, area.height),
    )
    shape.header_rows = int(is_on["firstRow"])
    for y, row in enumerate(rows):
        cells, frames = row.findall(f"{A}tc"), []
        for x, cell in enumerate(cells):
            if cell.get("hMerge") in ON or cell.get("vMerge") in ON:
                above = shape.rows[-1][x : x + 1] if shape.rows and cell.get("hMerge") not in ON else []
                frames += above or [TextFrame()]
                continue
            edges = {
                "firstRow": not y,
                "lastRow": y == len(rows) - 1,
                "firstCol": not x,
                "lastCol": x == len(cells) - 1,
            }
            is_set_apart = style and any(is_on[name] and is_there for name, is_there in edges.items())
            own = cell.findall(f"{A}tcPr")
            fill, body = stated_fill(own), cell.find(f"{A}txBody")
            frame = TextFrame(
                [] if body is None else read_text(body, UNKNOWN if is_set_apart else body_colour),
                fill=theme.fill(fill) if fill is not None else UNKNOWN if style else None,
                anchor=ANCHORS.get(attribute(own, "anchor"), 0),
                column_span=min(max(int(number(cell.get("gridSpan"), 1)), 1), len(cells) - x),
            )
            bottom = min(y + max(int(number(cell.get("rowSpan"), 1)), 1), len(rows))
            if shape.area and x + frame.column_span < len(lefts):
                frame.area = Area(lefts[x], tops[y], lefts[x + frame.column_span], tops[bottom])
            frames.append(frame)
        shape.rows.append(frames)


def _edges(lengths: list[float], start: float, whole: float) -> list[float]:
    """Return the edges of rows or columns. Rows grow with their text, which only the frame's height records."""
    scale = max(whole / sum(lengths), 1) if sum(lengths) > 0 else 0
    return list(accumulate((length * scale or whole / len(lengths) for length in lengths), initial=start))


def _text_colour(identifier: str, styles: Any, theme: Theme) -> Fill:
    style = next((each for each in styles if each.get("styleId") == identifier), None)
    if style is None:
        return None if identifier == DEFAULT_STYLE else UNKNOWN
    text = style.find(f"{A}wholeTbl/{A}tcTxStyle")
    return None if text is None else theme.colour([each for each in text if each.tag.endswith("Clr")])
