"""Leaves out what a reader does not see, and tells the managers where it is."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from django.utils.translation import gettext

from knowledge.parsing.inline import REDACTED
from knowledge.parsing.pages.page import Rectangle, Word, union
from knowledge.parsing.pdf.forms import TYPED_SIZE, Field
from knowledge.parsing.pdf.glyphs import Glyph, Space, Unseen, without
from knowledge.parsing.reading import Context, page_list

MARGIN = 0.06  # Of the page's shorter side.
MAX_SLUG_LENGTH = 200
MIN_SLUG_PAGES = 3


class Omissions:
    """Gathers one file's hidden and covered text, page by page."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.pages: dict[Unseen, set[int]] = defaultdict(set)
        # Hidden text in the margins, by its letters. On page after page it is a printer's slug, and no content.
        self.marginal: dict[tuple[Unseen, str], set[int]] = defaultdict(set)

    def applied_to(self, glyphs: list[Glyph], number: int, frame: Rectangle) -> list[Glyph]:
        """Return the upright glyphs that are to be read, with a placeholder for those that are blacked out."""
        if not any(glyph.unseen for glyph in glyphs):
            return glyphs
        body = frame.grown(-MARGIN * min(frame.width, frame.height))
        kept: list[Glyph] = []
        for unseen, members in groupby(glyphs, key=lambda glyph: glyph.unseen):
            stretch = list(members)
            text = "".join(glyph.text for glyph in stretch)
            letters, has_words = re.sub(r"[\W\d]", "", text), any(map(str.isalnum, text))
            if unseen and has_words:
                is_marginal = unseen != Unseen.COVERED and not any(body.holds(*g.box.centre) for g in stretch)
                is_slug = is_marginal and letters and len(text) <= MAX_SLUG_LENGTH
                (self.marginal[unseen, letters] if is_slug else self.pages[unseen]).add(number)
            kept += _placeholders(stretch) if unseen == Unseen.COVERED and has_words else stretch
        dropped = {Unseen.COVERED} if self.context.reads_hidden else set(Unseen)
        return without(kept, lambda glyph: glyph.unseen in dropped and glyph.text != REDACTED)

    def values_of(self, fields: list[Field], number: int, turns: int) -> list[Word]:
        words = []
        for field in fields:
            if field.unseen and any(map(str.isalnum, field.text)):
                self.pages[field.unseen].add(number)
            if field.unseen != Unseen.FIELD or self.context.reads_hidden:
                text = REDACTED if field.unseen == Unseen.COVERED else field.text
                words.append(Word(text, field.box.turned(turns), TYPED_SIZE))
        return words

    def report(self) -> None:
        for (unseen, _), numbers in self.marginal.items():
            if len(numbers) < MIN_SLUG_PAGES:
                self.pages[unseen] |= numbers
        places = {
            Unseen.COVERED: gettext("text that is blacked out on {pages}"),
            Unseen.BEHIND: gettext("text behind a shape or a picture on {pages}"),
            Unseen.FAINT: gettext("text in the colour of its background on {pages}"),
            Unseen.INVISIBLE: gettext("invisible text on {pages}"),
            Unseen.TINY: gettext("text too small to see on {pages}"),
            Unseen.CLIPPED: gettext("text that is cut off on {pages}"),
            Unseen.OUTSIDE: gettext("text beyond the edge of {pages}"),
            Unseen.LAYER: gettext("a layer that is switched off on {pages}"),
            Unseen.FIELD: gettext("hidden form fields or notes on {pages}"),
        }
        for unseen, numbers in self.pages.items():
            note = self.context.note_covered if unseen == Unseen.COVERED else self.context.leaves_out
            note(places[unseen].format(pages=page_list(sorted(numbers))))


def _placeholders(covered: list[Glyph]) -> list[Glyph]:
    """Return one glyph for each stretch of covered ones in a line or a cell."""
    found: list[Glyph] = []
    for glyph in covered:
        if (
            found
            and found[-1].box.is_level_with(glyph.box)
            and found[-1].box.grown(0.7 * glyph.size).shares_column_with(glyph.box)
        ):
            found[-1].box = union([found[-1].box, glyph.box])
        else:
            found.append(replace(glyph, text=REDACTED, space=Space.TYPED if found else glyph.space))
    return found
