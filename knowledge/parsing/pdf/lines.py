"""A page's characters, gathered into lines in the order in which the file draws them."""

import ctypes
import itertools
import math
import re
import unicodedata
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from statistics import median

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.layout import CELL_SEPARATOR
from ragsite.text import clean_line

CELL_GAP = 1.0  # In font sizes. Wider than the space between words, even in justified text.
_LINE_END_HYPHENS = "\x02\ufffe\xad"
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_SYMBOL_BULLET = re.compile("^[\ue000-\uf8ff\x7f]")

Rectangle = tuple[float, float, float, float]  # Left, bottom, right, top.


@dataclass
class Line:
    """Edges are as the text reads, with `top` above `bottom`; `box` is in the page's coordinates."""

    cells: list[str]
    page: int
    size: float
    is_bold: bool
    left: float
    bottom: float
    right: float
    top: float
    height_on_page: float  # From 0 at the foot to 1 at the head.
    box: Rectangle

    @property
    def text(self) -> str:
        return " ".join(self.cells)

    @property
    def row_text(self) -> str:
        return CELL_SEPARATOR.join(self.cells)


@dataclass(slots=True)
class _Glyph:
    index: int
    text: str
    follows_space: bool
    box: Rectangle
    upright: Rectangle


def read_lines(page: pdfium.PdfPage, number: int) -> list[Line]:
    with closing(page.get_textpage()) as text_page:
        turns = _quarter_turns(text_page)
        frame = _upright(page.get_bbox(), turns)
        lines = [_line(text_page, glyphs, number, frame) for glyphs in _runs(text_page, turns)]
    return [line for line in lines if line.cells]


def _quarter_turns(text_page: pdfium.PdfTextPage) -> int:
    angles = [raw.FPDFText_GetCharAngle(text_page, index) for index in range(0, text_page.count_chars(), 11)]
    return Counter(round(angle / (math.pi / 2)) % 4 for angle in angles).most_common(1)[0][0] if angles else 0


def _upright(box: Rectangle, turns: int) -> Rectangle:
    for _ in range(turns):
        box = (-box[3], box[0], -box[1], box[2])
    return box


def _runs(text_page: pdfium.PdfTextPage, turns: int) -> list[list[_Glyph]]:
    runs: list[list[_Glyph]] = []
    rectangle, handle, follows_space = raw.FS_RECTF(), text_page.raw, False
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        text = chr(code) if code <= 0x10FFFF else ""
        if text.isspace():
            follows_space = True
            continue
        raw.FPDFText_GetLooseCharBox(handle, index, rectangle)
        box = (rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        glyph = _Glyph(index, text, follows_space, box, _upright(box, turns))
        if runs and not (_may_break(runs[-1][-1], glyph) and _is_elsewhere(runs[-1][-1], glyph)):
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
        follows_space = False
    return runs


def _may_break(previous: _Glyph, glyph: _Glyph) -> bool:
    return glyph.follows_space or previous.text in _LINE_END_HYPHENS + "-"


def _is_elsewhere(previous: _Glyph, glyph: _Glyph) -> bool:
    (_, low, _, high), (_, bottom, _, top) = previous.upright, glyph.upright
    return min(high, top) - max(low, bottom) < 0.4 * min(high - low, top - bottom)


def _line(text_page: pdfium.PdfTextPage, glyphs: list[_Glyph], page: int, frame: Rectangle) -> Line:
    samples = [glyphs[len(glyphs) * step // 5].index for step in range(5)]
    size = median(_font_size(text_page, index) for index in samples)
    cells = [glyphs[0].text]
    for previous, glyph in itertools.pairwise(glyphs):
        if glyph.upright[0] - previous.upright[2] > CELL_GAP * size:
            cells.append(glyph.text)
        else:
            cells[-1] += " " * glyph.follows_space + glyph.text
    left, bottom, right, top = _union([glyph.upright for glyph in glyphs])
    return Line(
        cells=[cell for cell in map(_mended, cells) if cell],
        page=page,
        size=round(size * 2) / 2,
        is_bold=all(_is_bold(text_page, index) for index in samples),
        left=left,
        bottom=bottom,
        right=right,
        top=top,
        height_on_page=((top + bottom) / 2 - frame[1]) / max(frame[3] - frame[1], 1),
        box=_union([glyph.box for glyph in glyphs]),
    )


def _mended(text: str) -> str:
    # PDFium hands over characters beyond the basic plane as two halves.
    text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="ignore")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return clean_line(_SYMBOL_BULLET.sub("•", re.sub(f"[{_LINE_END_HYPHENS}]", "-", text)))


def _union(boxes: list[Rectangle]) -> Rectangle:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _font_size(text_page: pdfium.PdfTextPage, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text_page, index, matrix)
    return abs(float(raw.FPDFText_GetFontSize(text_page, index))) * math.hypot(matrix.c, matrix.d) or 10


def _is_bold(text_page: pdfium.PdfTextPage, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text_page, index, name, len(name), None)
    return bool(re.search(rb"bold|black|heavy|demi|cmbx", name.value, re.I))
