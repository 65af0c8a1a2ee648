import re
from pathlib import Path

from knowledge.parsing.decoding import read_text
from knowledge.parsing.reading import Context, Reading
from knowledge.text.blocks import Block, Kind
from ragsite.text import clean

_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s+\S")
_EMPTY_LINE = re.compile(r"\n\s*\n")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_HASH_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
WRAPPED_LINE = 45  # Characters. A shorter line was ended on purpose.


def read(path: Path, context: Context) -> Reading:
    text = clean(read_text(path, context)).strip()
    opening, *rest = _EMPTY_LINE.split(text, maxsplit=1)
    if rest and _is_title(opening.strip().split("\n")):
        return Reading([Block(Kind.HEADING, opening), *text_blocks(rest[0])])
    return Reading(text_blocks(text))


def text_blocks(text: str) -> list[Block]:
    paragraphs = _EMPTY_LINE.split(clean(text).strip())
    return [block for part in paragraphs for block in _blocks([line.strip() for line in part.split("\n")])]


def _is_title(lines: list[str]) -> bool:
    """Return whether the lines are one short line that is neither a sentence nor a `name: value` fact."""
    return len(lines) == 1 and len(lines[0]) <= 120 and not re.search(r"[.!,;:。]$|: |^[#*-]", lines[0])


def _blocks(lines: list[str]) -> list[Block]:
    if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1]):
        return [Block(Kind.HEADING, lines[0], level=1 if "=" in lines[1] else 2), *_blocks(lines[2:])]
    if len(lines) == 1 and (heading := _HASH_HEADING.fullmatch(lines[0])):
        return [Block(Kind.HEADING, heading[2], level=len(heading[1]))]
    groups: list[tuple[Kind, list[str]]] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        if _ITEM.match(line):
            groups.append((Kind.ITEM, [line]))
        elif groups and _is_wrapped(previous, line):
            groups[-1][1].extend((" ", line))
        elif groups and groups[-1][0] == Kind.PARAGRAPH:
            groups[-1][1].extend(("\n", line))
        else:
            groups.append((Kind.PARAGRAPH, [line]))
    return [Block(kind, "".join(pieces)) for kind, pieces in groups]


def _is_wrapped(previous: str, line: str) -> bool:
    """Return whether a line continues the one before. Records hold more separators than prose does."""
    is_record = "\t" in previous or re.search(r"[,;|]\S.*[,;|]\S", previous) or re.match(r"[\w ]{1,30}: ", line)
    return WRAPPED_LINE <= len(previous) <= 132 and not is_record
