import re
from pathlib import Path

from knowledge.layout import Block, Kind
from knowledge.parsing.decoding import decode
from knowledge.parsing.reading import Reading
from ragsite.text import clean

_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s+\S")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_HASH_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
WRAPPED_LINE = 45  # Characters. A shorter line was ended on purpose.


def read(path: Path) -> Reading:
    text = clean(decode(path.read_bytes())).strip()
    paragraphs = [[line.strip() for line in part.split("\n")] for part in re.split(r"\n\s*\n", text)]
    blocks = []
    if len(paragraphs) > 1 and _is_title(paragraphs[0]):
        blocks.append(Block(Kind.HEADING, paragraphs.pop(0)[0]))
    for lines in paragraphs:
        blocks += _blocks(lines)
    return Reading(blocks)


def _is_title(lines: list[str]) -> bool:
    """A lone first line that is neither a sentence nor a `name: value` fact."""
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
    """Records, one to a line, hold more separators than prose does."""
    is_record = "\t" in previous or re.search(r"[,;|]\S.*[,;|]\S", previous) or re.match(r"[\w ]{1,30}: ", line)
    return WRAPPED_LINE <= len(previous) <= 132 and not is_record
