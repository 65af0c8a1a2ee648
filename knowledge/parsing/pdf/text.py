"""Reads a page's text layer as words, in the order in which the file draws them."""

import ctypes
import math
import re
from collections import Counter
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pages.lines import LINE_END_HYPHENS
from knowledge.parsing.pages.page import Page, Rectangle, Word, union

LETTER_GAP = 0.15  # Of a glyph's height.
# Where TeX's two font encodings keep their ligatures. Many files do not map them to letters.
_TEX_LIGATURES = {
    start + offset: letters for start in (11, 27) for offset, letters in enumerate(("ff", "fi", "fl", "ffi", "ffl"))
} | {0x21B5: "ff", 0: "\ufffd"}  # The last is one that PDFium cannot name; the document gets a warning.
_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx", re.I)


def read_text_layer(source: pdfium.PdfPage, number: int) -> tuple[Page, bool]:
    """Return the page, and whether its text is garbled by fonts that do not map glyphs to letters."""
    with closing(source.get_textpage()) as layer:
        handle, sample = layer.raw, range(0, layer.count_chars(), 7)
        angles = Counter(_turns_of(handle, index) for index in sample)
        turns = angles.most_common(1)[0][0] if angles else -source.get_rotation() // 90 % 4
        page = Page(number, Rectangle(*source.get_bbox()).turned(turns), turns)
        page.runs = _runs(handle, layer.count_chars(), turns)
        codes = [(index, raw.FPDFText_GetUnicode(handle, index)) for index in sample]
        unmapped = sum(raw.FPDFText_HasUnicodeMapError(handle, i) == 1 or _is_no_letter(code) for i, code in codes)
    return page, unmapped > 0.4 * len(sample)


def _turns_of(handle: Any, index: int) -> int:
    return round(float(raw.FPDFText_GetCharAngle(handle, index)) / (math.pi / 2)) % 4


def _is_no_letter(code: int) -> bool:
    return code < 9 or 13 < code < 32 or 0xE000 <= code <= 0xF8FF or code == 0xFFFD


def _runs(handle: Any, count: int, turns: int) -> list[list[Word]]:
    runs: list[list[Word]] = []
    glyphs: list[list[Rectangle]] = []
    edges, follows_space = raw.FS_RECTF(), True
    follows_break = False
    for index in range(count):
        code = raw.FPDFText_GetUnicode(handle, index)
        text = chr(code) if code <= 0x10FFFF else ""
        if code in _TEX_LIGATURES and _is_within_word(handle, index):
            text = _TEX_LIGATURES[code]
        if text.isspace():
            is_break = text in "\r\n" and raw.FPDFText_IsGenerated(handle, index) == 1
            follows_space, follows_break = follows_space or not is_break, follows_break or is_break
            continue
        raw.FPDFText_GetLooseCharBox(handle, index, edges)
        box = Rectangle(edges.left, edges.bottom, edges.right, edges.top).turned(turns)
        previous = glyphs[-1][-1] if glyphs else box
        # On a page that it takes for vertical writing, PDFium breaks the line after each glyph that is placed singly.
        if follows_break and not (previous.is_level_with(box) and abs(box.left - previous.right) < 0.15 * box.height):
            follows_space = True
        may_break = follows_space or runs[-1][-1].text.endswith((*LINE_END_HYPHENS, "-"))
        # PDFium marks no break before a line of one character, so "30" above "7" would read as "307".
        may_break = may_break or (box.top < previous.centre[1] and _turns_of(handle, index) == turns and text.isascii())
        is_new_run = not runs or (may_break and not previous.is_level_with(box))
        if is_new_run:
            runs.append([])
        if is_new_run or follows_space or box.left - previous.right > LETTER_GAP * box.height:
            runs[-1].append(Word(text, box, _font_size(handle, index), _is_bold(handle, index), follows_space))
            glyphs.append([box])
        else:
            runs[-1][-1].text += text
            glyphs[-1].append(box)
        follows_space = follows_break = False
    for word, boxes in zip((word for run in runs for word in run), glyphs, strict=True):
        word.box = union(boxes)
    return runs


def _is_within_word(handle: Any, index: int) -> bool:
    is_drawn = not raw.FPDFText_IsGenerated(handle, index) and raw.FPDFText_HasUnicodeMapError(handle, index) == 1
    neighbours = (raw.FPDFText_GetUnicode(handle, other) for other in (index - 1, index + 1))
    return (is_drawn or not 0 < raw.FPDFText_GetUnicode(handle, index) < 256) and any(
        97 <= code <= 122 for code in neighbours
    )


def _font_size(handle: Any, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    return abs(float(raw.FPDFText_GetFontSize(handle, index))) * math.hypot(matrix.c, matrix.d) or 10


def _is_bold(handle: Any, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    return bool(_BOLD.search(name.value))
