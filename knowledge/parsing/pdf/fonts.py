"""What a font's name says of its text, and the characters that symbol fonts show."""

import ctypes
import re
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from knowledge.parsing.inline import TICKED, UNTICKED, from_symbol_font, is_monospaced
from knowledge.parsing.pdf.calls import narrow_string

_BOLD = re.compile(r"bold|black|heavy|demi|cmbx", re.I)
_BOXES = str.maketrans(dict.fromkeys("❏❐❑❒◻⬜", UNTICKED) | dict.fromkeys("☑⊠", TICKED))
_WINGDINGS_TICKS = "\uf0a8\uf0fb\uf0fc\uf0fd\uf0fe"


class Font(NamedTuple):
    name: str
    is_bold: bool
    is_monospaced: bool
    is_wingdings: bool

    def shown(self, character: str) -> str:
        """Return the character that the font draws for this one."""
        if self.is_wingdings or "\uf000" <= character <= "\uf0ff":
            # LibreOffice draws Wingdings with its own font, and keeps the codes.
            is_stand_in = self.name == "OpenSymbol" and character in _WINGDINGS_TICKS
            return from_symbol_font(character, "Wingdings" if is_stand_in else self.name)
        return character.translate(_BOXES)


def read_font(handle: Any) -> Font:
    name = narrow_string(raw.FPDFFont_GetBaseFontName, handle).rpartition("+")[2]
    is_fixed = is_monospaced(name) or _has_fixed_pitch(handle)
    return Font(name, bool(_BOLD.search(name)), is_fixed, name.lower().startswith(("wingdings", "webdings")))


def _has_fixed_pitch(handle: Any) -> bool:
    """Return whether a font says so. Chinese and Japanese ones do too, but their Latin letters are half an em wide."""
    width = ctypes.c_float()
    has_width = raw.FPDFFont_GetGlyphWidth(handle, ord("i"), 1, width)
    return bool(raw.FPDFFont_GetFlags(handle) & 1 and has_width and 0.51 < width.value < 0.65)
