"""Recovers the HTML that Outlook wraps in rich text when it stores a message (MS-OXRTFEX)."""

import html
from collections.abc import Iterator
from dataclasses import dataclass

from knowledge.parsing.rtf.groups import Group, Word, parse_groups

_NOT_TEXT = {"fonttbl", "colortbl", "stylesheet", "pntext", "listtext", "pict"}


@dataclass
class _OpenGroup:
    items: Iterator[Group | Word | str | bytes]
    is_markup: bool = False
    is_rtf_only: bool = False  # What follows only imitates the HTML, for programs that show the rich text.


def html_in_rtf(data: bytes) -> str:
    """Return the HTML, or "" if the rich text was not made from any."""
    if b"\\fromhtml" not in data[:200]:
        return ""
    pieces, stack = [], [_OpenGroup(iter(parse_groups(data).items))]
    while stack:
        group = stack[-1]
        match next(group.items, None):
            case None:
                stack.pop()
            case Group(name="htmltag") as inner:
                stack.append(_OpenGroup(iter(inner.items), is_markup=True))
            case Group(is_optional=False) as inner if inner.name not in _NOT_TEXT:
                stack.append(_OpenGroup(iter(inner.items), group.is_markup, group.is_rtf_only))
            case Word("htmlrtf", number):
                group.is_rtf_only = bool(number)
            case Word("par") if not group.is_rtf_only:
                pieces.append("\n")
            case str(text) if not group.is_rtf_only:
                pieces.append(text if group.is_markup else html.escape(text, quote=False))
    return "".join(pieces)
