"""Reads plain text, and the structure that typists give it."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from knowledge.parsing.decoding import read_text
from knowledge.parsing.inline import TICKED, UNTICKED, InlineText
from knowledge.parsing.prose import add_with_links, opens_with_warning
from knowledge.parsing.reading import Context, Reading
from knowledge.text.blocks import Block, Kind
from ragsite.text import clean

WRAPPED_LINE = 45  # Characters. A shorter line was ended on purpose.
MAX_HEADING_WORDS = 8
_ITEM = re.compile(r"(?:[-*•◦▪]|\d{1,3}[.)]|[a-z]\)|\((?:[a-z]|[ivx]{1,4}|\d{1,2})\))\s+\S")
_TICK_BOX = re.compile(r"^((?:[-*•] +|\d{1,3}[.)] +)?)\[([ xX])\](?= +\S)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_HASH_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_NUMBERED_HEADING = re.compile(r"([1-9]\d?(?:\.\d{1,2}){0,4})\.?\s+([^\W\d_][^\d.:;=|\t]{0,70}[^\W\d]\)?\??)")
_UNIT = re.compile(r"(?:[KMGT]i?(?:B|b|bps|Hz|W|Wh)|[VAW]|EUR|USD|GBP|Million|Billion)(?:$|[ /](?![A-Z]))")
_FENCE = re.compile(r"(`{3,}) *([\w+#-]*)|(~~~)([\w+#-]*)")
_CODE = re.compile(
    r"\$ ?[a-z./]|[a-z][\w.-]* (?:.* )?--?[a-z]|.*[{}]$|[\w.\[\]-]+ ?= ?\S+$|\.?/\w|</?\w.*>$"
    r"|(?:(?:def|if|for|while) |[\w.]+ = )?[\w.]+\(.*\)[;:]?$"
    r"|(?:sudo|ssh|cd|git|docker|kubectl|systemctl|curl|pip|npm|apt|export|import|SELECT|UPDATE|INSERT|DELETE) "
)
_COMMAND = re.compile(r"[a-z][\w.-]+(?: +\S+){0,6}(?<![.,;])")


def read(path: Path, context: Context) -> Reading:
    text = clean(read_text(path, context))
    blocks = text_blocks(text)
    opening, *rest = text.strip().split("\n", 2)
    if len(rest) == 2 and not rest[0].strip() and _is_title(opening.strip()) and blocks[0].kind == Kind.PARAGRAPH:
        blocks[0].kind = Kind.HEADING
    return Reading(blocks)


def text_blocks(text: str) -> list[Block]:
    return _Reader(textwrap.dedent(clean(text)).split("\n")).read()


@dataclass
class _Reader:
    lines: list[str]
    blocks: list[Block] = field(default_factory=list)
    item_indents: list[int] = field(default_factory=list)  # Of the list items that are open.
    sections: set[str] = field(default_factory=set)  # The first numbers of headings such as "2.4 Visitors".
    unclosed: set[str] = field(default_factory=set)  # Fences that are known not to occur again.

    def read(self) -> list[Block]:
        numbers = (_section_number(line.strip()) for line in self.lines)
        self.sections = {number.partition(".")[0] for number in numbers if "." in number}
        start = 0
        while start < len(self.lines):
            if not self._text(start):
                start += 1
                continue
            indent = _indent(self.lines[start])
            margin = self.item_indents[-1] if self.item_indents else 0
            end = self._indented_code(start) if indent >= margin + 4 else None
            start = end or self._fenced_code(start) or self._heading(start) or self._paragraph(start)
        return self.blocks

    def _text(self, number: int) -> str:
        return self.lines[number].strip() if 0 <= number < len(self.lines) else ""

    def _level(self, start: int) -> int:
        """Close the list items that a line is not indented under, and return how many stay open."""
        while self.item_indents and self.item_indents[-1] >= _indent(self.lines[start]):
            self.item_indents.pop()
        return len(self.item_indents)

    def _looks_like_code(self, number: int) -> bool:
        line = self._text(number)[:300]
        is_introduced = (self._text(number - 1) or self._text(number - 2)).endswith(":")
        return not _ITEM.match(line) and bool(_CODE.match(line) or (is_introduced and _COMMAND.fullmatch(line)))

    # Each of the following adds the block that starts at a line, if it is of that kind, and returns the next line.

    def _fenced_code(self, start: int) -> int | None:
        if not (match := _FENCE.fullmatch(self._text(start))) or (fence := match[1] or match[3]) in self.unclosed:
            return None
        end = next((number for number in range(start + 1, len(self.lines)) if self._text(number) == fence), None)
        if end is None:
            self.unclosed.add(fence)
            return None
        self._add_code(start + 1, end, self._level(start), match[2] or match[4] or "")
        return end + 1

    def _indented_code(self, start: int) -> int | None:
        """Indented text is as often a quotation or an address, so it must look like code too."""
        if not self._looks_like_code(start):
            return None
        indent, end = _indent(self.lines[start]), start
        while end < len(self.lines) and (not self._text(end) or _indent(self.lines[end]) >= indent):
            is_new_paragraph = not self._text(end - 1) and self._text(end) and _indent(self.lines[end]) == indent
            if is_new_paragraph and re.fullmatch(r"[A-Z][a-z]*(?: [\w,'’-]+){3,}[.:]?", self._text(end)):
                break
            end += 1
        self._add_code(start, end, self._level(start), "")
        return end

    def _heading(self, start: int) -> int | None:
        line, following = self._text(start), self._text(start + 1)
        if self._text(start - 1) and not (self.blocks and self.blocks[-1].kind == Kind.HEADING):
            return None
        if _UNDERLINE.fullmatch(following):
            self._add(Kind.HEADING, line, 1 if "=" in following else 2)
            return start + 2
        if not following and (match := _HASH_HEADING.fullmatch(line)):
            self._add(Kind.HEADING, match[2], len(match[1]))
            return start + 1
        number = _section_number(line)
        # "2. Visitors" is a list item unless it has subsections or capitals.
        is_section = "." in number or number in self.sections or (number and line.isupper())
        below = _section_number(following)
        is_listed = below and not below.startswith(f"{number}.")  # As in a table of contents.
        if is_section and not is_listed and not following[:1].islower():
            self._add(Kind.HEADING, line, number.count(".") + 1)
            return start + 1
        return None

    def _paragraph(self, start: int) -> int:
        first, indent = self._text(start), _indent(self.lines[start])
        is_item, level = bool(_ITEM.match(first)), self._level(start)
        pieces, end = [_with_tick_box(first)], start + 1
        while (line := self._text(end)) and not _ITEM.match(line) and not _FENCE.fullmatch(line):
            previous, deeper = self._text(end - 1), _indent(self.lines[end]) - indent
            if (deeper >= 4 and previous.endswith(":") and self._looks_like_code(end)) or _starts_warning(line):
                break
            is_wrapped = _is_wrapped(previous, line) and not _TICK_BOX.match(line)
            is_wrapped |= is_item and deeper > 0 and line[0].islower()
            if is_item and not is_wrapped:
                break
            pieces += (" " if is_wrapped else "\n", _with_tick_box(line))
            end += 1
        text = "".join(pieces)
        self._add(Kind.ITEM if is_item else Kind.WARNING if opens_with_warning(text) else Kind.PARAGRAPH, text, level)
        if is_item:
            self.item_indents.append(indent)
        return end

    def _add(self, kind: Kind, text: str, level: int) -> None:
        line = InlineText()
        add_with_links(line, text)
        self.blocks.append(Block(kind, text, level, marks=line.marks))
        if kind == Kind.HEADING:
            self.item_indents.clear()

    def _add_code(self, start: int, end: int, level: int, language: str) -> None:
        self.blocks.append(Block(Kind.CODE, textwrap.dedent("\n".join(self.lines[start:end])), level, label=language))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _section_number(line: str) -> str:
    """Return the number of a line that could be a heading such as "2.4 Visitors", else ""."""
    match = _NUMBERED_HEADING.fullmatch(line)
    if not match or len(match[2].split()) > MAX_HEADING_WORDS or match[2][0].islower() or _UNIT.match(match[2]):
        return ""
    return match[1]


def _starts_warning(line: str) -> bool:
    return not line[0].islower() and opens_with_warning(line)


def _with_tick_box(line: str) -> str:
    return _TICK_BOX.sub(lambda box: box[1] + (UNTICKED if box[2] == " " else TICKED), line) if "[" in line else line


def _is_title(line: str) -> bool:
    """Return whether a line is short, and neither a sentence nor a `name: value` fact."""
    return len(line) <= 120 and not re.search(r"[.!,;:。]$|: |^[#*-]", line)


def _is_wrapped(previous: str, line: str) -> bool:
    """Return whether a line continues the one before. Records hold more separators than prose does."""
    if not WRAPPED_LINE <= len(previous) <= 132:
        return False
    return not ("\t" in previous or re.search(r"[,;|]\S.*[,;|]\S", previous) or re.match(r"[\w ]{1,30}: ", line))
