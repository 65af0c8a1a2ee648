"""Fields: links, page numbers, symbols, tick boxes and drop-down lists."""

import re
from dataclasses import dataclass

from knowledge.parsing.inline import TICKED, UNTICKED, from_symbol_font
from knowledge.parsing.rtf.groups import Group

UNSET = 25  # As a form field's result, it stands for the default.
_ARGUMENT = re.compile(r'"([^"]*)"|(\S+)')
_SWITCHES_WITH_VALUES = {"\\l", "\\o", "\\t", "\\f", "\\s", "\\*"}


@dataclass
class Field:
    name: str
    argument: str
    switches: dict[str, str]
    form: Group

    @classmethod
    def parse(cls, instruction: Group) -> "Field":
        words = (quoted or bare for quoted, bare in _ARGUMENT.findall(instruction.text))
        name, arguments, switches = next(words, "").upper(), [], {}
        for word in words:
            if len(word) == 2 and word[0] == "\\":
                switches[word.lower()] = next(words, "") if word.lower() in _SWITCHES_WITH_VALUES else ""
            else:
                arguments.append(word.replace("\\\\", "\\"))
        return cls(name, arguments[0] if arguments else "", switches, instruction.find("formfield"))

    @property
    def link(self) -> str:
        if self.name == "HYPERLINK":
            return f"{self.argument}#{bookmark}" if (bookmark := self.switches.get("\\l")) else self.argument
        return f"#{self.argument}" if self.name in ("REF", "PAGEREF") and "\\h" in self.switches else ""

    @property
    def is_page_number(self) -> bool:
        return self.name in ("PAGE", "NUMPAGES", "SECTIONPAGES")

    @property
    def value(self) -> str | None:
        """What the field shows, if that is not in its result."""
        if self.name == "SYMBOL" and re.fullmatch(r"[1-9]\d{1,3}|0x[0-9A-CFa-cf]?[0-9A-Fa-f]{2,3}", self.argument):
            return from_symbol_font(chr(int(self.argument, 0)), self.switches.get("\\f", ""))
        words = {name: number for group in (self.form, *self.form.groups) for name, number in group.words.items()}
        choice = words.get("ffdefres", 0) if words.get("ffres", UNSET) == UNSET else words["ffres"]
        if self.name == "FORMCHECKBOX":
            return TICKED if choice else UNTICKED
        if self.name == "FORMDROPDOWN":
            return dict(enumerate(entry.text for entry in self.form.find_all("ffl"))).get(choice)
        return None
