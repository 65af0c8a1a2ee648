"""Says where blocks are within a file that has no pages of its own."""

from django.utils.translation import gettext

from knowledge.text.blocks import Block


def set_position(blocks: list[Block], position: str) -> list[Block]:
    """Give the blocks a position, in front of any that they have, and return them."""
    with_text = (block for block in blocks if block.plain_text.strip())  # The layout keeps no other's position.
    for index, block in enumerate(with_text):
        if block.position or not index:
            block.position = f"{position}, {block.position}" if block.position else position
    return blocks


def pages_to_positions(blocks: list[Block]) -> None:
    """Turn the pages of an inner file into positions, since they are not pages of the outer one."""
    page = None
    for block in blocks:
        if block.page not in (page, None) and block.plain_text.strip():
            page = block.page
            block.position = block.position or gettext("page {number}").format(number=page)
        block.page, block.boxes = None, []
