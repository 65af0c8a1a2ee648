"""Reads what one paragraph shows of its runs, links, fields and equations."""

import re
from dataclasses import dataclass, field
from typing import Any

from knowledge.parsing.colours import Colour
from knowledge.parsing.elements import R, name_of
from knowledge.parsing.equations.omml import MATH, linear_text
from knowledge.parsing.inline import REDACTED, TICKED, UNTICKED, from_symbol_font, has_words
from knowledge.parsing.office.fields import Instruction, address
from knowledge.parsing.office.margins import PAGE_NUMBER
from knowledge.parsing.office.omissions import EQUATION_PROGRAMS, UNREAD_EQUATION, Unread
from knowledge.parsing.word import fields
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.fields import Field
from knowledge.parsing.word.formatting import Formatting
from knowledge.parsing.word.package import OFF, W
from knowledge.parsing.word.spans import Span
from knowledge.parsing.word.styles import Style

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "rt"}
_MEANINGFUL = re.compile(rf"[^\W_]|[{TICKED}{UNTICKED}]")


@dataclass
class RunReader:
    document: Document
    surroundings: Surroundings
    style: Style
    background: Colour | None
    spans: list[Span] = field(default_factory=list)
    inserts: list[tuple[Any, bool]] = field(default_factory=list)  # Drawings and notes, and whether each is hidden.
    page: int | None = None  # Of the first text.
    opening_format: Formatting | None = None
    is_monospaced: bool = True
    _fields: list[Field] = field(default_factory=lambda: [Field(is_in_result=True)])

    def read(self, parent: Any, link: str = "") -> None:
        for element in parent:
            match name := name_of(element):
                case "r":
                    self._read_run(element, link)
                case "hyperlink":
                    target = self.surroundings.part.address(element.get(f"{R}id", ""))
                    self.read(element, address(target, element.get(f"{W}anchor", "")))
                case "bookmarkStart":
                    self.spans += anchors(element)
                case "fldSimple":
                    self._start_field([element.get(f"{W}instr", "")])
                    self._start_result(self._formatting_within(element))
                    self.read(element, link)
                    self._end_field()
                case "sdt" if box := fields.control_tick_box(element):
                    self._add(box, self._formatting_within(element), link)
                case "sdt" if fields.shows_placeholder(element):
                    pass
                case "subDoc":
                    self.document.omissions.note_unread(Unread.OBJECT)
                case "oMath" | "oMathPara":
                    self._read_equation(element, link)
                case _ if name not in _NOT_SHOWN:
                    self.read(element, link)

    def formatting(self, properties: Any) -> Formatting:
        return self.document.formatting(properties, self.style, self.surroundings.table_style, self.background)

    def _formatting_within(self, element: Any) -> Formatting:
        return self.formatting(element.find(f".//{W}r/{W}rPr"))

    def _read_run(self, run: Any, link: str) -> None:
        formatting = self.formatting(next(run.iterchildren(f"{W}rPr"), None))
        for element in run:
            match name := name_of(element):
                case "t":
                    self._add(from_symbol_font(element.text or "", formatting.font), formatting, link)
                case "sym":
                    self._add(fields.symbol_text(element), formatting, link)
                case "fldChar":
                    self._read_field_character(element, formatting)
                case "instrText":
                    self._fields[-1].instruction.append(element.text or "")
                case "lastRenderedPageBreak" if self.surroundings.is_body:
                    self.document.turn_page()
                case "pgNum" if self.surroundings.is_margin:
                    self._add(PAGE_NUMBER, formatting, link)
                case "ruby":
                    self.read(element, link)
                case "footnoteReference" | "endnoteReference":
                    self._add_insert(element, formatting, is_inline=True)
                    self.spans.append(Span("", is_gap=True))
                    if element.get(f"{W}customMarkFollows", "0") not in OFF:
                        return
                case "drawing" | "pict" | "object":
                    self._read_drawing(element, formatting)
                case _ if name in _CHARACTERS:
                    self._add(_CHARACTERS[name], formatting, link)

    def _read_drawing(self, drawing: Any, formatting: Formatting) -> None:
        embedded = drawing.find("{*}OLEObject")
        if embedded is not None and embedded.get("ProgID", "").startswith(EQUATION_PROGRAMS):
            self._add_unread_equation(formatting)
        else:
            self._add_insert(drawing, formatting, is_inline=drawing.find("{*}inline") is not None)

    def _add_insert(self, element: Any, formatting: Formatting, is_inline: bool) -> None:
        """Keep a note or a drawing, unless the line that strikes out its run goes through it."""
        if formatting.is_struck and is_inline:
            self.document.context.has_struck_text = True
        else:
            self.inserts.append((element, formatting.is_vanished))

    def _read_equation(self, equation: Any, link: str) -> None:
        for run in equation.iter(f"{MATH}r"):
            formatting = self.formatting(run.find(f"{W}rPr"))
            for text in run.iter("{*}t"):
                if not self._shows(text.text or "", formatting):
                    text.text = ""
                elif formatting.is_covered:
                    text.text = REDACTED
        text = linear_text(equation)
        gap = Span("\n") if name_of(equation) == "oMathPara" else Span("", is_gap=True)
        self.spans.append(gap)
        self._add(text, Formatting(), link)
        self.spans.append(gap)

    def _add_unread_equation(self, formatting: Formatting) -> None:
        if self._shows(UNREAD_EQUATION, formatting):
            self.document.omissions.warn_of_old_equation()
            self._add(UNREAD_EQUATION, Formatting())

    def _read_field_character(self, character: Any, formatting: Formatting) -> None:
        kind = character.get(f"{W}fldCharType")
        if kind == "begin":
            value = fields.form_value(character)
            self._add(value or "", formatting)
            self._start_field([])
            self._fields[-1].shows_result &= value is None
            return
        if not self._fields[-1].is_in_result:
            self._start_result(formatting)
        if kind == "end":
            self._end_field()

    def _start_field(self, instruction: list[str]) -> None:
        outer = self._fields[-1]
        self._fields.append(Field(outer.link, instruction, shows_result=outer.is_in_result and outer.shows_result))

    def _start_result(self, formatting: Formatting) -> None:
        current = self._fields[-1]
        instruction = Instruction.parse("".join(current.instruction))
        current.is_in_result, current.link = True, instruction.link or current.link
        if instruction.name == "EQ":
            self._add_unread_equation(formatting)
        elif text := PAGE_NUMBER if instruction.is_page_number and self.surroundings.is_margin else instruction.symbol:
            self._add(text, formatting)
            current.shows_result = False

    def _end_field(self) -> None:
        if len(self._fields) > 1:  # One that began in an earlier paragraph is not here.
            self._fields.pop()

    def _add(self, text: str, formatting: Formatting, link: str = "") -> None:
        current = self._fields[-1]
        if not (text and current.is_in_result and current.shows_result):
            return
        if not self._shows(text, formatting):
            has_space, is_hidden = any(map(str.isspace, text)), bool(formatting.hidden) and has_words(text)
            self.spans.append(Span("\n" * ("\n" in text), link or current.link, is_gap=has_space, is_hidden=is_hidden))
        elif formatting.is_covered and text.strip():
            self.page = self.page or self.document.page
            self.spans.append(Span(text, link or current.link, is_covered=True))
        else:
            if text.strip():
                self.page = self.page or self.document.page
                self.opening_format = self.opening_format or formatting
                self.is_monospaced &= formatting.is_monospaced
            is_code = formatting.is_monospaced or formatting.has_code_style
            self.spans.append(Span(text, link or current.link, formatting.shift, is_code))

    def _shows(self, text: str, formatting: Formatting) -> bool:
        """Return whether text has a place in the reading, and note it if it is hidden, covered or struck out."""
        if not (formatting.hidden or formatting.is_covered or formatting.is_struck):
            return True
        is_meaningful = bool(_MEANINGFUL.search(text))
        if formatting.is_covered and is_meaningful:
            self.document.omissions.note_covered()
        if formatting.hidden and self.document.omissions.leaves_out(formatting.hidden, is_meaningful):
            return False
        self.document.context.has_struck_text |= formatting.is_struck and is_meaningful
        return not formatting.is_struck


def anchors(bookmark: Any) -> list[Span]:
    name = bookmark.get(f"{W}name", "")
    return [] if name == "_GoBack" else [Span("", anchor=name)]  # Word's own mark of the last edit.
