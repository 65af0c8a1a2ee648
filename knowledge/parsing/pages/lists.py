"""Finds how deep list items, and the blocks within them, are nested, from their indentation."""

from knowledge.parsing.pages.lines import Line
from knowledge.text.blocks import Block, Kind

# In font sizes.
MIN_INDENT = 0.8  # Numbers that are aligned on the right differ by less.
MAX_INDENT = 8  # A greater step is to another column.


def set_depths(blocks: list[tuple[Block, Line]]) -> None:
    """Set the level of blocks, each given with its first line."""
    markers: list[float] = []  # Where the open items start.
    for block, line in blocks:
        left = line.box.left
        if block.kind == Kind.HEADING or block.cells or (markers and left - markers[-1] > MAX_INDENT * line.size):
            markers.clear()
        while markers and left < markers[-1] + MIN_INDENT * line.size:
            markers.pop()
        if block.kind != Kind.HEADING and not block.cells:
            block.level = len(markers)
        if block.kind == Kind.ITEM:
            markers.append(left)
