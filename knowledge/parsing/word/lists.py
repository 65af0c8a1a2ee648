"""Gives list items their bullets and numbers, and finds what stands inside each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge.parsing.inline import InlineText
from knowledge.parsing.markers import bullet
from knowledge.parsing.office.paragraphs import typed_item
from knowledge.parsing.word.outline import Role
from knowledge.text.blocks import Mark

MAX_DEPTH = 8  # Word has nine levels.
TOLERANCE = 2  # Points by which two indents may differ and count as one.


@dataclass
class OpenItems:
    """The list items that the next paragraph may stand inside, outermost first, each with its depth."""

    _items: list[tuple[Role, int]] = field(default_factory=list)

    def open(self, role: Role) -> int:
        """Add an item and return its depth. A sublist is often a list of its own, which only its indent nests."""
        while self._items and not _is_nested(role, self._items[-1][0]):
            self._items.pop()
        depth = min(max(role.depth, self._level), MAX_DEPTH)
        self._items[MAX_DEPTH:] = []
        self._items.append((role, depth))
        return depth

    def level_of(self, role: Role) -> int:
        """Return how many items a paragraph stands inside, and close the others."""
        while self._items and role.indent + TOLERANCE < max(self._items[-1][0].indent, 2 * TOLERANCE):
            self._items.pop()
        return self._level

    def clear(self) -> None:
        self._items.clear()

    @property
    def _level(self) -> int:
        return self._items[-1][1] + 1 if self._items else 0


def labelled(text: str, marks: Sequence[Mark], role: Role) -> tuple[InlineText, bool]:
    """Return a paragraph's text after its number or bullet, and whether it is an item, typed ones included."""
    inline = InlineText()
    if role.number:
        inline.add(f"{role.number} ")
    elif role.is_item and role.rank is None:
        inline.add(f"{bullet(role.bullet)} ")
    inline.add_marked(text, marks)
    typed = None if role.rank is not None or role.is_item else typed_item(inline)
    return typed or inline, role.is_item or bool(typed)


def _is_nested(inner: Role, outer: Role) -> bool:
    if inner.list_id == outer.list_id and inner.depth != outer.depth:
        return inner.depth > outer.depth
    return inner.indent > outer.indent + TOLERANCE
