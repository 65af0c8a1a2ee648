"""Reads what floats over an XLSX sheet: pictures, text boxes, charts' titles and check boxes."""

import re
from collections.abc import Iterator
from typing import Any

from knowledge.parsing.elements import name_of
from knowledge.parsing.excel.package import Package, Relationship, is_true, target_of, targets
from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.office.pictures import Picture
from knowledge.parsing.reading import Context
from knowledge.parsing.sheets.geometry import Rectangle
from knowledge.parsing.sheets.sheet import Drawing, Sheet
from knowledge.parsing.sheets.styles import Font, Run, Shift

ROW_PIXELS = 20  # The default height.
EMUS = 12700  # In a point.
_SHAPES = {"sp", "pic", "graphicFrame", "grpSp"}


def add_drawings(sheet: Sheet, package: Package, part: str, context: Context) -> None:
    relationships = package.relationships(part)
    for drawing in targets(relationships, "drawing"):
        inner = package.relationships(drawing)
        for element in package.xml(drawing).iter("{*}sp", "{*}pic", "{*}graphicFrame"):
            holders = [element, *element.iterancestors()]
            # A control has a shape here too, and a fallback repeats its choice.
            if element.find(".//{*}compatExt") is not None or "Fallback" in map(name_of, holders):
                continue
            anchor = next((each for each in holders if name_of(each).endswith("Anchor")), element)
            properties = [each.find("*/{*}cNvPr") for each in holders if name_of(each) in _SHAPES]
            is_hidden = any(each is not None and is_true(each.get("hidden")) for each in properties)
            # A group scales its members, so their places are not the anchor's.
            place = _place(anchor, sheet) if len(properties) == 1 else None
            found = _drawing(element, sheet, package, inner)
            context.unpack(len(found.picture.data) if found.picture else 0)
            row = int(anchor.findtext("{*}from/{*}row") or 0)
            is_hidden = is_hidden or _is_folded_away(anchor, sheet)
            sheet.drawings.append(found._replace(row=row, place=place, layer=len(sheet.drawings), is_hidden=is_hidden))
    for drawing in targets(relationships, "vmlDrawing"):
        for data in package.xml(drawing, is_lenient=True).iter("{*}ClientData"):
            _add_control(sheet, data)


def _place(anchor: Any, sheet: Sheet) -> Rectangle | None:
    corners = [
        [
            axis.start(int(corner.findtext(f"{{*}}{way}") or 0)) + float(corner.findtext(f"{{*}}{way}Off") or 0) / EMUS
            for way, axis in zip(("col", "row"), sheet.axes, strict=True)
        ]
        for corner in anchor.iterchildren("{*}from", "{*}to")
    ]
    corners += [[float(each.get(way, 0)) / EMUS for way in "xy"] for each in anchor.iterchildren("{*}pos")]
    if len(corners) == 1 and (size := anchor.find("{*}ext")) is not None:
        corners.append(
            [start + float(size.get(way, 0)) / EMUS for start, way in zip(corners[0], ("cx", "cy"), strict=True)]
        )
    return Rectangle(*corners[0], *corners[1]) if len(corners) == 2 else None


def _is_folded_away(anchor: Any, sheet: Sheet) -> bool:
    """Return whether a drawing lies wholly in hidden rows or columns, and shrinks with them."""
    if name_of(anchor) != "twoCellAnchor" or anchor.get("editAs", "twoCell") != "twoCell":
        return False
    for way, hidden in (("row", sheet.hidden_rows), ("col", sheet.hidden_columns)):
        first, last = (int(anchor.findtext(f"{{*}}{end}/{{*}}{way}") or 0) for end in ("from", "to"))
        if hidden.issuperset(range(first, min(max(last, first + 1), first + 1000))):
            return True
    return False


def _drawing(element: Any, sheet: Sheet, package: Package, relationships: dict[str, Relationship]) -> Drawing:
    if name_of(element) == "sp":
        paragraphs = [list(_runs(each, relationships)) for each in element.iterfind("{*}txBody/{*}p")]
        is_box = element.find("{*}spPr/{*}prstGeom[@prst='rect']") is not None
        return Drawing(0, paragraphs, fill=_solid_colour(element.find("{*}spPr")) if is_box else None)
    if (picture := element.find(".//{*}blip")) is not None:
        sides = element.find(".//{*}srcRect")
        left, top, right, bottom = (0 if sides is None else _share(sides.get(side, "0")) for side in "ltrb")
        data = package.read(target_of(picture, relationships, "embed"))
        description = "".join(each.get("descr", "") for each in element.iterfind("*/{*}cNvPr"))
        address = "" if data else target_of(picture, relationships, "link")
        return Drawing(0, picture=Picture(data, address, description, (left, top, right, bottom)))
    if (chart := element.find(".//{*}chart")) is not None:
        sheet.has_charts = True
        title = package.xml(target_of(chart, relationships)).iterfind("{*}chart/{*}title/{*}tx/{*}rich/{*}p")
        return Drawing(0, [list(_runs(each, {})) for each in title])
    sheet.has_unread_objects = True
    return Drawing(0)


def _share(value: str) -> float:
    return float(value[:-1]) / 100 if value.endswith("%") else float(value) / 100_000


def _runs(paragraph: Any, relationships: dict[str, Relationship]) -> Iterator[Run]:
    for run in paragraph.iterchildren("{*}r", "{*}fld", "{*}br"):
        text, properties = run.findtext("{*}t") or "\n" * (name_of(run) == "br"), run.find("{*}rPr")
        if properties is None:
            yield Run(text, Font(colour=None))
            continue
        height, face, link = (
            _share(properties.get("baseline", "0")),
            *map(properties.find, ("{*}latin", "{*}hlinkClick")),
        )
        font = Font(
            "" if face is None else face.get("typeface", ""),
            _solid_colour(properties),
            is_struck=properties.get("strike", "noStrike") != "noStrike",
            shift=Shift.RAISED if height > 0 else Shift.LOWERED if height < 0 else Shift.NONE,
        )
        fill = _solid_colour(properties.find("{*}highlight"), "") or _solid_colour(paragraph.find("../../{*}spPr"))
        yield Run(text, font, "" if link is None else target_of(link, relationships), fill)


def _solid_colour(element: Any, path: str = "{*}solidFill/") -> str | None:
    """Return a colour that is plain to see from the shape alone."""
    colour = None if element is None else element.find(f"{path}*")
    if colour is None or any(name_of(each) != "alpha" or _share(each.get("val", "0")) < 1 for each in colour):
        return None
    value = colour.get("lastClr") or colour.get("val", "")
    value = {"tx1": "000000", "dk1": "000000", "bg1": "FFFFFF", "lt1": "FFFFFF"}.get(value, value.upper())
    return value if re.fullmatch("[0-9A-F]{6}", value) else None


def _add_control(sheet: Sheet, data: Any) -> None:
    kind, shape = data.get("ObjectType"), data.getparent()
    if kind in {"Note", "Button", "Scroll", "Spin"} or "visibility:hidden" in shape.get("style", "").replace(" ", ""):
        return
    anchor = list(map(int, re.findall(r"\d{1,8}", data.findtext("{*}Anchor") or "")))
    if kind not in {"Checkbox", "Radio", "Label", "GBox"} or len(anchor) != 8:
        sheet.has_unread_objects = True
        return
    left, _, top, top_offset, _, _, bottom, bottom_offset = anchor
    row = int(top + bottom + min(top_offset / ROW_PIXELS, 0.99) + min(bottom_offset / ROW_PIXELS, 0.99)) // 2
    label = " ".join("".join(text for box in shape.iterfind("{*}textbox") for text in box.itertext()).split())
    if kind in {"Checkbox", "Radio"}:
        box = TICKED if (data.findtext("{*}Checked") or "").strip() == "1" else UNTICKED
        sheet.check_boxes.append((row, left, f"{box} {label}".strip()))
    else:
        sheet.drawings.append(Drawing(top, [[Run(label, Font())]]))
