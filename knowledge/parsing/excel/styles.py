"""A workbook's cell styles, colours and strings."""

import colorsys
import re
from typing import Any

from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.styles.numbers import BUILTIN_FORMATS

from knowledge.parsing.elements import name_of
from knowledge.parsing.excel.package import is_true
from knowledge.parsing.sheets import LOCAL_DATE_FORMATS
from knowledge.parsing.sheets.styles import BLACK, WHITE, Font, Shift, Style, as_colour

_FORMATS = BUILTIN_FORMATS | {44: BUILTIN_FORMATS[44].replace(")_(", ");_(")} | LOCAL_DATE_FORMATS  # 44 lacks its ";".
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink")
_SHIFTS = {"superscript": Shift.RAISED, "subscript": Shift.LOWERED}
_RGB = re.compile("[0-9A-F]{6}")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")

RichText = list[tuple[str, Font | None]]  # A run without a font has its cell's.


class Styles:
    def __init__(self, root: Any, theme: Any) -> None:
        scheme = {name_of(each): each[0] for each in theme.iterfind(".//{*}clrScheme/*") if len(each)}
        own = (
            each.get("lastClr", each.get("val")) if each is not None else None for each in map(scheme.get, _THEME_ORDER)
        )
        self.theme = dict(enumerate(own if scheme else (WHITE, BLACK)))
        palette = [each.get("rgb") for each in root.iterfind("{*}colors/{*}indexedColors/*")]
        self.palette = dict(enumerate(COLOR_INDEX)) | dict(enumerate(palette)) | {64: BLACK, 65: WHITE}
        fonts = dict(enumerate(self.font(each) for each in root.iterfind("{*}fonts/*")))
        fills = dict(enumerate(self._fill(each) for each in root.iterfind("{*}fills/*")))
        formats = {int(each.get("numFmtId")): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")}
        formats = _FORMATS | {
            key: _FORMATS[14] if code == BUILTIN_FORMATS[14] else code for key, code in formats.items()
        }
        self.cells = {
            str(index): Style(
                fonts.get(int(each.get("fontId", 0)), Font()),
                fills.get(int(each.get("fillId", 0)), WHITE),
                formats.get(int(each.get("numFmtId", 0)), ""),
                is_check_box=each.find(".//{*}xfComplement") is not None,
            )
            for index, each in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        }
        self.default = self.cells.get("0", Style())
        self.recolouring = {
            str(index)
            for index, each in enumerate(root.iterfind("{*}dxfs/*"))
            if each.find("{*}fill") is not None or each.find("{*}font/{*}color") is not None
        }

    def font(self, element: Any) -> Font:
        parts = {name_of(each): each for each in element}
        values = {name: each.get("val", "true") for name, each in parts.items()}
        return Font(
            values.get("name") or values.get("rFont", ""),
            self._colour(parts.get("color")),
            is_true(values.get("b")),
            is_true(values.get("strike")),
            _SHIFTS.get(values.get("vertAlign", ""), Shift.NONE),
        )

    def string(self, element: Any) -> str | RichText:
        """Return the text of a shared or inline string, without its phonetic guides."""
        if len(element) == 1 and element[0].tag[-1] == "t":
            return unescaped(element[0].text or "")
        runs: RichText = [(unescaped(element.findtext("{*}t") or ""), None)]
        for run in element.iterfind("{*}r"):
            font = run.find("{*}rPr")
            runs.append((unescaped(run.findtext("{*}t") or ""), None if font is None else self.font(font)))
        return runs if len(runs) > 1 else runs[0][0]

    def _fill(self, element: Any) -> str | None:
        pattern = element.find("{*}patternFill")
        if pattern is None:
            return None if len(element) else WHITE
        kind = pattern.get("patternType", "none")
        return WHITE if kind == "none" else self._colour(pattern.find("{*}fgColor")) if kind == "solid" else None

    def _colour(self, element: Any) -> str | None:
        if element is None or is_true(element.get("auto")) or element.get("indexed") == "64":
            return BLACK  # Also for a fill.
        if "theme" in element.attrib:
            colour = self.theme.get(int(element.get("theme")))
        else:
            colour = element.get("rgb") or self.palette.get(int(element.get("indexed", -1)))
        if not _RGB.fullmatch(colour := (colour or "")[-6:].upper()):
            return None
        if not (tint := max(-1.0, min(float(element.get("tint", 0)), 1.0))):
            return colour
        hue, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in bytes.fromhex(colour)))
        lightness = lightness * (1 - abs(tint)) + max(tint, 0)
        return as_colour(channel * 255 for channel in colorsys.hls_to_rgb(hue, lightness, saturation))


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
