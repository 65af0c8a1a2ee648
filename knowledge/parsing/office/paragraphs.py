"""Tells from a paragraph's style and opening words what kind it is, and joins the paragraphs that belong together."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from knowledge.parsing.inline import InlineText, joined_blocks
from knowledge.parsing.prose import is_warning_label, is_warning_text
from knowledge.text.blocks import Block, Kind, Mark, MarkKind

TYPEWRITTEN_SHARE = 0.95  # A document with this much of its text in a monospaced font is not code.

_CODE_STYLE = re.compile(
    r"(?:html|source|inline|program|sample|[\W_])*"
    r"(?:code(?! of\b| heading| title| caption)|preformatted|verbatim|listing$|macro(?: text)?$|typewriter|keyboard$)"
    r"|source text$",
    re.I,
)
_WARNING_STYLE = re.compile(r"warning|caution|danger", re.I)
_NUMBERED_BOOKMARK = re.compile(r"(?:_*+(?:Toc|Ref|Hlk|RefHeading|OLE_LINK))++[\d_]*")
_TYPED_BULLET = re.compile(r"\s*+(?:[•·◦▪▫‣⁃●]\s*+|[-–*] ++(?=[^\W\d])|[-–*o○■] *+\t)(?=\s*+\S)")
_TYPED_NUMBER = re.compile(r"\s*+\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)] *+\t")


def heading_rank(style_name: str) -> int | None:
    """Return the rank of a heading in this style, which is 0 for the title."""
    match = re.fullmatch(r"title|heading ([1-9])", style_name, re.I)
    return int(match[1] or 0) if match else None


def is_code_style(name: str) -> bool:
    return bool(_CODE_STYLE.match(name))


def is_warning(text: str, style_names: Iterable[str]) -> bool:
    return is_warning_text(text) or any(map(_WARNING_STYLE.search, style_names))


def typed_item(paragraph: InlineText) -> InlineText | None:
    """Return the text of an item whose author typed its bullet or number, or None if the paragraph is not one."""
    text = paragraph.text
    if not (bullet := _TYPED_BULLET.match(text)):
        return paragraph if _TYPED_NUMBER.match(text) else None
    item, cut = InlineText(), bullet.end()
    item.add("- ")
    moved = [mark._replace(start=max(mark.start - cut, 0), end=max(mark.end - cut, 0)) for mark in paragraph.marks]
    item.add_marked(text[cut:], moved)
    return item


def is_numbered_bookmark(name: str) -> bool:
    """Return whether a bookmark's name is a serial number. Other names often repeat the words that they mark."""
    return bool(_NUMBERED_BOOKMARK.fullmatch(name))


def merged(blocks: Sequence[Block]) -> list[Block]:
    """Join the lines of each piece of code, and a warning to its label. Empty paragraphs pass their anchors on."""
    groups: list[list[Block]] = []
    anchors: list[Mark] = []
    for block in blocks:
        last = groups[-1][-1] if groups else Block(Kind.PARAGRAPH)
        is_empty = block.kind in (Kind.PARAGRAPH, Kind.CODE) and not block.text.strip()
        if block.kind == last.kind == Kind.CODE:
            groups[-1].append(block)
        elif is_empty:
            anchors += [mark._replace(start=0, end=0) for mark in block.marks if mark.kind == MarkKind.ANCHOR]
            groups += [[Block(Kind.PARAGRAPH)]] * (last.kind == Kind.CODE)
        elif block.kind in (Kind.PARAGRAPH, Kind.WARNING) and _is_label(last):
            groups[-1].append(block)
        else:
            groups.append([replace(block, marks=[*anchors, *block.marks]) if anchors and block.text else block])
            anchors = [] if block.text else anchors
    return [joined_blocks(group) if len(group) > 1 else group[0] for group in groups]


def _is_label(block: Block) -> bool:
    return block.kind == Kind.WARNING and is_warning_label(block.text)
