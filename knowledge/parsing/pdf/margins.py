"""Reads the text that runs up a side margin, such as a form's number, apart from the page's own."""

from knowledge.parsing.pages.page import Page, Rectangle, union
from knowledge.parsing.pdf.glyphs import Glyph
from knowledge.parsing.pdf.watermarks import Watermarks
from knowledge.parsing.pdf.words import phrases_at_angle
from knowledge.text.blocks import Block, Box, Kind
from ragsite.text import clean_line

MARGIN = 0.09  # Of the page's width.
MIN_SIZE = 6  # A smaller font is a print shop's.


class Margins:
    """Gathers one file's sideways text, page by page."""

    def __init__(self, watermarks: Watermarks) -> None:
        self.watermarks = watermarks
        self.notes: dict[str, Block] = {}  # By their letters, so that what each page repeats is read once.

    def take_from(self, glyphs: list[Glyph], page: Page) -> list[Glyph]:
        """Return an upright page's glyphs without sideways text in a side margin, clear of all text and tables."""
        sideways = {glyph for glyph in glyphs if (glyph.source.angle + 90 * page.turns) % 180 == 90}
        if not sideways or len(sideways) == len(glyphs):
            return glyphs
        frame, upright = page.frame, [glyph.box for glyph in glyphs if glyph not in sideways]
        body = union([*upright, *(rule for rule in page.rules if rule.height < rule.width < 0.95 * frame.width)])
        left = min(body.left, frame.left + MARGIN * frame.width)
        right = max(body.right, frame.right - MARGIN * frame.width)
        outer = [glyph for glyph in glyphs if glyph in sideways and not left < glyph.box.centre[0] < right]
        for angle in dict.fromkeys(glyph.source.angle for glyph in outer):
            part = [glyph for glyph in outer if glyph.source.angle == angle]
            phrases = phrases_at_angle(part, angle + 90 * page.turns)
            text = clean_line(" ".join(phrase.text for phrase in phrases))
            if not self.watermarks.takes_stamp(text, part[0].source) and part[0].size >= MIN_SIZE:
                self._note(text, union(glyph.box for glyph in part).turned(-page.turns), page.number)
        taken = set(outer)
        return [glyph for glyph in glyphs if glyph not in taken]

    def added_to(self, blocks: list[Block]) -> list[Block]:
        """Return the blocks with each note after those of its page, and after the end of a table that goes on."""
        waiting, result = list(reversed(self.notes.values())), []
        for block in blocks:
            while waiting and block.kind != Kind.ROW and (waiting[-1].page or 0) < (block.page or 0):
                result.append(waiting.pop())
            result.append(block)
        return result + waiting[::-1]

    def _note(self, text: str, area: Rectangle, number: int) -> None:
        left, bottom, right, top = (round(edge, 1) for edge in area)
        block = Block(Kind.PARAGRAPH, text, page=number, boxes=[Box(0, len(text), number, left, bottom, right, top)])
        self.notes.setdefault("".join(filter(str.isalpha, text)), block)
