"""The instructions of fields, which Word and RTF write alike: links, page numbers and symbols."""

import re
from dataclasses import dataclass

from knowledge.parsing.inline import from_symbol_font

_ARGUMENT = re.compile(r'"([^"]*)"|(\S+)')
_SWITCHES_WITH_VALUES = {"\\l", "\\o", "\\t", "\\f", "\\s", "\\*"}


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
        code = int(self.argument) if re.fullmatch(r"[0-9]{1,5}", self.argument) else 0
        code = hexadecimal(self.argument[2:]) if self.argument.lower().startswith("0x") else code
        return symbol_character(code, self.switches.get("\\f", ""))


def address(target: str, bookmark: str) -> str:
    return f"{target}#{bookmark}" if bookmark else target


def hexadecimal(text: str) -> int:
    return int(text, 16) if re.fullmatch(r"[0-9A-Fa-f]{1,4}", text) else 0


def symbol_character(code: int, font: str) -> str:
    if not 0x20 <= code <= 0xFFFD or 0xD800 <= code <= 0xDFFF:
        return ""
    shown = from_symbol_font(chr(code), font)
    return "\ufffd" if "\uf000" <= shown <= "\uf0ff" else shown
