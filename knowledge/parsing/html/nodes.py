"""Elements for cssselect2 to match, in time that does not grow with the square of a page's depth or length."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
from django.utils.translation import gettext_lazy

from knowledge.parsing.reading import Unreadable

NEAR = 32  # Beyond this many ancestors or siblings, those with the same tag and class count as one.
MAX_STEPS = 2_000_000  # To elements that are not near, in matching one page's selectors.
TOO_COMPLEX = gettext_lazy("The page's styles are too complex to tell what it shows; upload it as a PDF.")


class Node(cssselect2.ElementWrapper):
    """The library's own recurses, and keeps a copy of all its ancestors and siblings for each element."""

    def __init__(
        self, element: Element, parent: "Node | None", index: int, previous: "Node | None", **options: Any
    ) -> None:
        super().__init__(element, parent, index, previous, **options)
        self.steps: list[int] = [0] if parent is None else parent.steps  # One count for the whole page.
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.names = (element.tag, element.get("class"))
        self.unlike_ancestor: Node | None = parent
        if parent is not None and parent.names == self.names and "id" not in parent.etree_element.attrib:
            self.unlike_ancestor = parent.unlike_ancestor
        # The first sibling with each tag and class, in order.
        self.firsts: dict[tuple[str, str | None], Node] = {} if previous is None else previous.firsts
        self.last_first: Node | None = previous
        if previous is not None and self.firsts.setdefault(previous.names, previous) is not previous:
            self.last_first = previous.last_first

    @property
    def ancestors(self) -> Iterator["Node"]:
        return self._chain("parent", "unlike_ancestor")

    @property
    def previous_siblings(self) -> Iterator["Node"]:
        return self._chain("previous", "last_first")

    def iter_subtree(self) -> Iterator["Node"]:
        for node in super().iter_subtree():
            if self.depth > NEAR:
                self._count_steps(10)  # Making a node takes as long as that.
            yield node

    def _chain(self, near: str, far: str) -> Iterator["Node"]:
        node, distance = self, 0
        while (node := getattr(node, near if distance < NEAR else far)) is not None:
            distance += 1
            if distance > NEAR:
                self._count_steps(1)
            yield node

    def _count_steps(self, count: int) -> None:
        self.steps[0] += count
        if self.steps[0] > MAX_STEPS:
            raise Unreadable(TOO_COMPLEX)
