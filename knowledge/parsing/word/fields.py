"""Fields and content controls: links, page numbers, symbols, tick boxes and drop-down lists."""

import re
from dataclasses import dataclass, field
from typing import Any

from knowledge.parsing.inline import TICKED, UNTICKED, from_symbol_font
from knowledge.parsing.word.package import OFF, VAL, W, integer, is_set, value_of

W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_ARGUMENT = re.compile(r'"([^"]*)"|(\S+)')
_SWITCHES_WITH_VALUES = {"\\l", "\\o", "\\t", "\\f", "\\s", "\\*"}


@dataclass
class Field:
    """A field's instruction comes first, and then the result that Word last showed for it."""

    link: str = ""
    instruction: list[str] = field(default_factory=list)
    is_in_result: bool = False
    shows_result: bool = True


@dataclass
class Instruction:
    name: str
    argument: str
    switches: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "Instruction":
        words = (quoted or bare for quoted, bare in _ARGUMENT.findall(text))
        name, arguments, switches = next(words, "").upper(), [], {}
        for word in words:
            if len(word) == 2 and word[0] == "\\":
                switches[word.lower()] = next(words, "") if word.lower() in _SWITCHES_WITH_VALUES else ""
            else:
                arguments.append(word.replace("\\\\", "\\"))
        return cls(name, arguments[0] if arguments else "", switches)

    @property
    def link(self) -> str:
        if self.name == "HYPERLINK":
            return address(self.argument, self.switches.get("\\l", ""))
        return address("", self.argument) if self.name in ("REF", "PAGEREF") and "\\h" in self.switches else ""

    @property
    def is_page_number(self) -> bool:
        return self.name in ("PAGE", "NUMPAGES", "SECTIONPAGES")

    @property
    def symbol(self) -> str:
        if self.name != "SYMBOL":
            return ""
        code = _hexadecimal(self.argument[2:]) if self.argument.lower().startswith("0x") else integer(self.argument)
        return _character(code, self.switches.get("\\f", ""))


def address(target: str, bookmark: str) -> str:
    return f"{target}#{bookmark}" if bookmark else target


def symbol_text(symbol: Any) -> str:
    """Return the character of a `w:sym`."""
    return _character(_hexadecimal(symbol.get(f"{W}char", "")), symbol.get(f"{W}font", ""))


def form_value(field_start: Any) -> str | None:
    """Return the state of a legacy tick box or drop-down list, or None for any other field."""
    if (box := field_start.find(f"{W}ffData/{W}checkBox")) is not None:
        return TICKED if is_set(box, "default" if box.find(f"{W}checked") is None else "checked") else UNTICKED
    if (choices := field_start.find(f"{W}ffData/{W}ddList")) is not None:
        entries = dict(enumerate(entry.get(VAL, "") for entry in choices.iterfind(f"{W}listEntry")))
        return str(entries.get(integer(value_of(choices, "result") or value_of(choices, "default")), ""))
    return None


def control_tick_box(control: Any) -> str:
    """Return the state of a `w:sdt` that is a tick box, whatever signs it is drawn with, or else ""."""
    box = control.find(f"{W}sdtPr/{W14}checkbox")
    if box is None or len("".join(text.text or "" for text in control.iter(f"{W}t")).strip()) > 1:
        return ""
    checked = box.find(f"{W14}checked")
    return TICKED if checked is not None and checked.get(f"{W14}val") not in OFF else UNTICKED


def shows_placeholder(control: Any) -> bool:
    return is_set(control, "sdtPr/showingPlcHdr")


def _hexadecimal(text: str) -> int:
    return int(text, 16) if re.fullmatch(r"[0-9A-Fa-f]{1,4}", text) else 0


def _character(code: int, font: str) -> str:
    if not 0x20 <= code <= 0xFFFD or 0xD800 <= code <= 0xDFFF:
        return ""
    shown = from_symbol_font(chr(code), font)
    return "\ufffd" if "\uf000" <= shown <= "\uf0ff" else shown
