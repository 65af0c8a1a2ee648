"""Reads a page's text layer as glyphs, in the order in which the file draws them."""

import ctypes
import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from itertools import pairwise
from typing import Any

import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pdf.calls import unchecked
from knowledge.parsing.pdf.objects import TextObject

LETTER_GAP = 0.15  # Of a glyph's height.
# Where TeX's two font encodings keep their ligatures. Many files do not map them to letters.
_TEX_LIGATURES = {
    start + offset: letters for start in (11, 27) for offset, letters in enumerate(("ff", "fi", "fl", "ffi", "ffl"))
} | {0x21B5: "ff", 0: "\ufffd"}  # The last is one that PDFium cannot name; the document gets a warning.
_get_code = unchecked(raw.FPDFText_GetUnicode)
_is_generated = unchecked(raw.FPDFText_IsGenerated)
_get_object = unchecked(raw.FPDFText_GetTextObject)
_get_box = unchecked(raw.FPDFText_GetLooseCharBox)


class Space(IntEnum):
    NONE = 0
    BREAK = 1  # PDFium saw a new line, as it does after each glyph on a page that it takes for vertical writing.
    INFERRED = 2  # From a gap.
    TYPED = 3


class Unseen(Enum):
    """Why a reader of the page does not see a glyph."""

    COVERED = auto()  # Blacked out. All the others are hidden content.
    BEHIND = auto()
    FAINT = auto()
    INVISIBLE = auto()
    TINY = auto()
    CLIPPED = auto()
    OUTSIDE = auto()
    LAYER = auto()
    FIELD = auto()


@dataclass(slots=True, eq=False)
class Glyph:
    text: str
    box: Rectangle
    source: TextObject
    index: int  # In PDFium's text layer, or -1 if it was taken out of that.
    space: Space  # What stands before it.
    unseen: Unseen | None = None
    link: str = ""

    @property
    def size(self) -> float:
        """Return the font's size. A font that scales its own glyphs states a size of 1 or less."""
        size = self.source.size
        return size if size > 2 else max(size, self.box.height / 1.2) or 10

    def gap_to(self, other: "Glyph") -> float:
        """Return the gap between this glyph and a later one, in font sizes."""
        return (other.box.left - self.box.right) / self.size


def read_glyphs(layer: Any, texts: dict[bytes, TextObject]) -> list[Glyph]:
    glyphs, edges, none, space = list[Glyph](), raw.FS_RECTF(), Space.NONE, Space.TYPED
    pointer, unpack = ctypes.byref(edges), struct.Struct("4f").unpack
    for index in range(raw.FPDFText_CountChars(layer)):
        code = _get_code(layer, index)
        text = chr(code) if code <= 0x10FFFF else ""
        if code in _TEX_LIGATURES and _is_within_word(layer, index):
            text = _TEX_LIGATURES[code]
        if text.isspace():
            is_typed = _is_generated(layer, index) != 1
            space = Space.TYPED if is_typed else max(space, Space.INFERRED if text == " " else Space.BREAK)
        elif text and (source := texts.get(bytes(_get_object(layer, index)))):
            if code > 0x2000 or source.font.is_wingdings:
                text = source.font.shown(text)
            if space and source.follows_space and glyphs and glyphs[-1].source.order == source.order - 2:
                space = Space.TYPED
            _get_box(layer, index, pointer)
            left, top, right, bottom = unpack(edges)
            glyphs.append(Glyph(text, Rectangle(left, bottom, right, top), source, index, space))
            space = none
    return glyphs


def is_garbled(layer: Any, glyphs: list[Glyph]) -> bool:
    """Return whether the fonts leave many of the glyphs without a letter."""
    sample = [glyph for glyph in glyphs[::7] if not glyph.unseen]
    unmapped = sum(
        not glyph.source.font.is_wingdings
        and (raw.FPDFText_HasUnicodeMapError(layer, glyph.index) == 1 or _is_no_letter(ord(glyph.text[0])))
        for glyph in sample
    )
    return unmapped > 0.45 * len(sample)


def text_of(glyphs: list[Glyph]) -> str:
    return "".join(" " * (glyph.space >= Space.INFERRED) + glyph.text for glyph in glyphs).strip()


def without(glyphs: list[Glyph], is_dropped: Callable[[Glyph], object]) -> list[Glyph]:
    """Return the other upright glyphs. Words do not fuse over a gap, nor does a gap in a sentence start a cell."""
    kept: list[Glyph] = []
    dropped: list[Glyph] = []
    for glyph in glyphs:
        if is_dropped(glyph):
            dropped.append(glyph)
            continue
        if dropped and kept:
            before = kept[-1]
            is_level = before.box.is_level_with(glyph.box)
            is_apart = not is_level or abs(before.gap_to(glyph)) > LETTER_GAP
            glyph.space = Space.TYPED if is_apart else Space.NONE
            chain = [before, *dropped, glyph]
            if is_apart and is_level and all(-0.3 < a.gap_to(b) < 0.7 for a, b in pairwise(chain)):
                before.box = before.box._replace(right=dropped[-1].box.right)
                glyph.space = Space.NONE if glyph.text in ".,;:" and dropped[-1].gap_to(glyph) < 0.1 else glyph.space
        kept.append(glyph)
        dropped = []
    return kept


def _is_no_letter(code: int) -> bool:
    return code < 9 or 13 < code < 32 or 0xE000 <= code <= 0xF8FF or code == 0xFFFD


def _is_within_word(layer: Any, index: int) -> bool:
    is_drawn = not _is_generated(layer, index) and raw.FPDFText_HasUnicodeMapError(layer, index) == 1
    neighbours = (_get_code(layer, other) for other in (index - 1, index + 1))
    return (is_drawn or not 0 < _get_code(layer, index) < 256) and any(97 <= code <= 122 for code in neighbours)
