"""Word's fields and content controls, and what its symbols, tick boxes and drop-down lists show."""

from dataclasses import dataclass, field
from typing import Any

from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.office.fields import hexadecimal, symbol_character
from knowledge.parsing.word.package import OFF, VAL, W, integer, is_set, value_of

W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"


@dataclass
class Field:
    """A field's instruction comes first, and then the result that Word last showed for it."""

    link: str = ""
    instruction: list[str] = field(default_factory=list)
    is_in_result: bool = False
    shows_result: bool = True


def symbol_text(symbol: Any) -> str:
    """Return the character of a `w:sym`."""
    return symbol_character(hexadecimal(symbol.get(f"{W}char", "")), symbol.get(f"{W}font", ""))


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
