"""How DrawingML and VML shapes look: hidden, filled, or lying behind text."""

from math import prod
from typing import Any

from knowledge.parsing.colours import WHITE, Colour, are_alike, is_black, parse_colour
from knowledge.parsing.elements import EMUS_PER_POINT, FILLS, A, name_of, points
from knowledge.parsing.office.word_areas import MIN_BAR_HEIGHT
from knowledge.parsing.word.package import OFF, VML, W
from knowledge.parsing.word.theme import Theme

MIN_BACKDROP_AREA = 30_000  # Square points, for one in a header to reach the body. A smaller one is a logo.
VML_SHAPES = tuple(VML + name for name in ("shape", "rect", "roundrect", "oval", "image", "group"))
_PICTURES = (f"{A}blip", f"{VML}imagedata")
_CONTENT = (f"{W}t", f"{VML}textpath", *_PICTURES)


def is_hidden(shape: Any) -> bool:
    if shape.tag in VML_SHAPES:
        return _css(shape).get("visibility") == "hidden"
    names = [*shape.iterfind("{*}docPr"), *shape.iterfind("{*}cNvPr"), *shape.iterfind("{*}nvPicPr/{*}cNvPr")]
    return any(name.get("hidden", "0") not in OFF for name in names)


def is_word_art(frame: Any) -> bool:
    warps = (warp.get("prst") for warp in frame.iter(f"{A}prstTxWarp"))
    return frame.find(f"{VML}textpath") is not None or any(warp != "textNoShape" for warp in warps)


def size_of(shape: Any) -> tuple[float, float]:
    """Return the width and height in points of a `wp:inline`, a `wp:anchor` or a VML shape."""
    extent = shape.find("{*}extent")
    if extent is None:
        style = _css(shape)
        return points(style.get("width", "")), points(style.get("height", ""))
    return points(extent.get("cx", ""), EMUS_PER_POINT), points(extent.get("cy", ""), EMUS_PER_POINT)


def fill_of(shape: Any, behind: Colour | None, theme: Theme) -> Colour | None:
    """Return the colour that shows within a `wps:wsp` or a VML shape, or None if it is not one plain colour."""
    if shape.tag in VML_SHAPES:
        fill = {} if (stated := shape.find(f"{VML}fill")) is None else stated.attrib
        if shape.get("filled") in OFF or fill.get("on") in OFF:
            return behind
        stated_colour = fill.get("color") or shape.get("fillcolor", "white")  # Such as "black [3213]".
        is_plain = fill.get("type", "solid") == "solid" and "opacity" not in fill
        return parse_colour(stated_colour.partition(" ")[0]) if is_plain else None
    fills = [each for each in shape.iterfind("{*}spPr/*") if each.tag in FILLS]
    fills += [each for each in shape.iterfind(f"{{*}}style/{A}fillRef") if each.get("idx") != "0"]
    if not fills or name_of(fills[0]) == "noFill":
        return behind
    if name_of(fills[0]) not in ("solidFill", "fillRef") or not len(fills[0]) or len(colour := fills[0][0]):
        return None
    if name_of(colour) == "schemeClr":
        return theme.colour(colour.get("val", ""))
    return parse_colour(colour.get("lastClr") or colour.get("val", ""))


def is_black_bar(frame: Any, theme: Theme) -> bool:
    """Return whether a drawing is an empty black shape in front of the text, as high as a line or more."""
    shapes = [frame] if frame.tag in VML_SHAPES else frame.findall(f"{A}graphic/{A}graphicData/{{*}}wsp")
    is_in_front = _overlaps_text(frame) and not _is_behind_text(frame) and not is_hidden(frame)
    if not (shapes and is_in_front and min(size_of(frame)) >= MIN_BAR_HEIGHT):
        return False
    return is_black(fill_of(shapes[0], None, theme)) and next(frame.iter(*_CONTENT), None) is None


def position_of(frame: Any) -> list[tuple[str, float]]:
    """Return what a floating drawing is placed from, and how many points away: across, and then down."""
    if frame.tag in VML_SHAPES:
        style = _css(frame)
        sides = (("horizontal", "left"), ("vertical", "top"))
        return [
            (style.get(f"mso-position-{axis}-relative", "text"), points(style.get(f"margin-{side}", "")))
            for axis, side in sides
        ]
    offsets = (frame.find(f"{{*}}position{axis}/{{*}}posOffset") for axis in "HV")
    return [
        ("", 0) if each is None else (each.getparent().get("relativeFrom"), points(each.text or "", EMUS_PER_POINT))
        for each in offsets
    ]


def has_backdrop(root: Any, theme: Theme) -> bool:
    """Return whether a header has a picture or a coloured shape that may lie behind the body."""
    frames = root.iter("{*}anchor", *VML_SHAPES)
    return any(_is_backdrop(frame, theme) and prod(size_of(frame)) >= MIN_BACKDROP_AREA for frame in frames)


def paragraphs_near_backdrops(root: Any, theme: Theme) -> set[Any]:
    """Return the paragraphs on pages where a picture or a coloured shape may lie behind them, as on a cover."""
    frames = root.iter("{*}anchor", *VML_SHAPES)
    backdrops = {frame for frame in frames if _is_behind_text(frame) and _is_backdrop(frame, theme)}
    if not backdrops:
        return set()
    pages: list[list[Any]] = [[]]
    painted, paragraph = set(), None
    for element in root.iter(f"{W}p", f"{W}br", f"{W}lastRenderedPageBreak", "{*}anchor", *VML_SHAPES):
        if element.tag == f"{W}p":
            pages[-1].append(paragraph := element)
        elif element.tag == f"{W}lastRenderedPageBreak" or element.get(f"{W}type") == "page":
            pages.append([paragraph])
        elif element in backdrops:
            painted.add(len(pages) - 1)
    return {paragraph for index in painted for paragraph in pages[index]}


def _is_backdrop(frame: Any, theme: Theme) -> bool:
    if not _overlaps_text(frame) or is_hidden(frame) or is_word_art(frame):
        return False
    fills = (fill_of(shape, WHITE, theme) for shape in frame.iter("{*}wsp", *VML_SHAPES))
    is_painted = next(frame.iter(*_PICTURES), None) is not None or not all(are_alike(fill, WHITE) for fill in fills)
    return is_painted and min(size_of(frame)) >= MIN_BAR_HEIGHT


def _overlaps_text(frame: Any) -> bool:
    """Return whether a drawing floats, and text does not wrap around it."""
    if frame.tag in VML_SHAPES:
        wraps = any(wrap.get("type", "none") != "none" for wrap in frame.iterfind("{*}wrap"))
        return _css(frame).get("position") == "absolute" and (_is_behind_text(frame) or not wraps)
    return _is_behind_text(frame) or frame.find("{*}wrapNone") is not None


def _is_behind_text(frame: Any) -> bool:
    return frame.get("behindDoc", "0") not in OFF or _css(frame).get("z-index", "").startswith("-")


def _css(shape: Any) -> dict[str, str]:
    declarations = (each.partition(":") for each in shape.get("style", "").split(";"))
    return {name.strip(): value.strip() for name, _, value in declarations}
