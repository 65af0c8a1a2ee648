"""Text within a block: gathering it with its marks, and spelling out what formatting means."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from knowledge.text.blocks import Block, Mark, MarkKind

TICKED, UNTICKED = "☒", "☐"
REDACTED = "[redacted]"  # Stands where words are blacked out.

_SUPERSCRIPTS = dict(zip("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ", strict=True))
_SUBSCRIPTS = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# Raised by custom alone: the endings of ordinals and abbreviations, signs, and marks that have their own brackets.
_PLAIN_WHEN_RAISED = re.compile(r"st|nd|rd|th|ers?|res?|e|ème|[oº]|TM|SM|\W*|\[.*\]", re.I | re.S)
_MONOSPACED = re.compile(
    r"mono(?!type|ton)|courier|consol|menlo|monaco|cascadia|fixedsys|iosevka|^hack$|\bcode\b|(?:source|fira)-?code"
    r"|(?<!american)(?<!american )typewriter|letter ?gothic|nimbusmon|cursor|^(?:cm|ec|sf|tx|t1x)i?tt",
    re.I,
)
_WINGDINGS = {
    **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), UNTICKED),
    **dict.fromkeys((0x78, 0xFD, 0xFE), TICKED),
    **dict.fromkeys((0x6C, 0x6E, 0x75, 0x76, 0x9F, 0xA7, 0xD8), "•"),
    **{0xFB: "✗", 0xFC: "✓", 0xDF: "←", 0xE0: "→", 0xE7: "←", 0xE8: "→", 0x4A: "☺", 0x4C: "☹", 0x28: "☎", 0x2A: "✉"},
}
_WINGDINGS_2 = {
    **dict.fromkeys((0x2A, 0x30, 0x35, 0xA3), UNTICKED),
    **dict.fromkeys((0x51, 0x52, 0x53, 0x54), TICKED),
    **{0x4F: "✗", 0x50: "✓", 0x97: "•"},
}
_WEBDINGS = {0x61: "✓", 0x63: UNTICKED, 0x72: "✗"}
_SYMBOL = {
    **dict(zip(range(0x41, 0x5B), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(zip(range(0x61, 0x7B), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    **dict(zip(b"\x2d\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd6\xe5", "−≤∞←→°±≥×•÷≠≈√∑", strict=True)),
    **dict(zip(b"\x22\x24\x40\x5e\xa2\xab\xad\xaf\xb2\xb5\xb6\xba\xbc", "∀∃≅⊥′↔↑↓″∝∂≡…", strict=True)),
    **dict(zip(b"\xc6\xc7\xc8\xce\xd2\xd3\xd4\xd5\xd7\xdb\xde\xe2\xe3\xe4\xf2", "∅∩∪∈®©™∏·⇔⇒®©™∫", strict=True)),
}
_SYMBOL_FONTS = {
    "wingdings": _WINGDINGS,
    "wingdings2": _WINGDINGS_2,
    "wingdings3": {},
    "webdings": _WEBDINGS,
    "symbol": _SYMBOL,
    "symbolmt": _SYMBOL,
}


@dataclass
class InlineText:
    """Gathers the text of a block or a cell, with its links and inline code."""

    pieces: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    length: int = 0

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, text: str, link: str = "", is_code: bool = False) -> None:
        start, self.length = self.length, self.length + len(text)
        self.pieces.append(text)
        if link and text:
            self._mark(Mark(MarkKind.LINK, start, self.length, link))
        if is_code and text:
            self._mark(Mark(MarkKind.CODE, start, self.length))

    def add_anchor(self, name: str) -> None:
        self.marks.append(Mark(MarkKind.ANCHOR, self.length, self.length, name))

    def add_marked(self, text: str, marks: Iterable[Mark]) -> None:
        """Append text that has marks already, such as another block's."""
        self.marks += [mark._replace(start=self.length + mark.start, end=self.length + mark.end) for mark in marks]
        self.add(text)

    def _mark(self, new: Mark) -> None:
        """Add a mark, or lengthen the one that it continues."""
        for index in range(max(len(self.marks) - 2, 0), len(self.marks)):
            old = self.marks[index]
            if (old.kind, old.target, old.end) == (new.kind, new.target, new.start):
                self.marks[index] = old._replace(end=new.end)
                return
        self.marks.append(new)


def joined_blocks(blocks: Sequence[Block], separator: str = "\n") -> Block:
    """Return a block like the first, with the text and the marks of them all."""
    inline = InlineText()
    for index, block in enumerate(blocks):
        inline.add(separator if index else "")
        inline.add_marked(block.text, block.marks)
    return replace(blocks[0], text=inline.text, marks=inline.marks)


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def superscript(text: str) -> str:
    """Return raised text in a form that cannot join what stands before it: 10³ is not 103."""
    return text if _PLAIN_WHEN_RAISED.fullmatch(text.strip()) else _shifted(text, _SUPERSCRIPTS, "^")


def subscript(text: str) -> str:
    return _shifted(text, _SUBSCRIPTS, "_") if text.strip() else text


@lru_cache(maxsize=256)
def is_monospaced(font: str) -> bool:
    return bool(_MONOSPACED.search(font))


def from_symbol_font(text: str, font: str) -> str:
    """Return the characters that a Wingdings or Symbol font shows for this text. Other fonts change nothing."""
    glyphs = _SYMBOL_FONTS.get(re.sub(r"^[A-Z]{6}\+|[-, ]|Regular$", "", font).lower())
    if glyphs is None:
        return text
    # Office and PDF move these fonts' codes into the private use area.
    codes = (code - 0xF000 if 0xF000 <= code <= 0xF0FF else code for code in map(ord, text))
    keeps_ascii = glyphs is _SYMBOL
    return "".join(
        glyphs.get(code) or (chr(code) if code > 0xFF or code <= 0x20 or (keeps_ascii and code < 0x7F) else "•")
        for code in codes
    )


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if all(character in forms or character in ", " for character in core):
        return "".join(forms.get(character, character) for character in text)
    return text.replace(core, f"{sign}{core}" if len(core) == 1 else f"{sign}({core})")
