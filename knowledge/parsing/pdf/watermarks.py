"""Finds watermarks, which are no part of a page's text."""

import re
from collections import Counter
from itertools import groupby

from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pdf.calls import lightness
from knowledge.parsing.pdf.glyphs import Glyph
from knowledge.parsing.pdf.objects import Contents, TextObject
from knowledge.parsing.pdf.surroundings import Surroundings
from knowledge.parsing.pdf.words import phrases_at_angle
from ragsite.text import clean_line, shorten

LARGE, HUGE = 24, 40  # Font sizes.
PALE = 150  # Lightness, of 255.
MIN_OPACITY = 0.65
MIN_SLANT = 10  # Degrees. A crooked scan has less.
MAX_LENGTH = 200
MAX_NAMED = 3
MIN_BODY = 300  # Glyphs.
_STATUS = re.compile(
    r"draft|(?:strictly )?confidential|(?:do not |uncontrolled )?copy|sample|specimen|void|obsolete|superseded"
    r"|(?:for )?internal(?: use)?(?: only)?|entwurf|vertraulich|brouillon|confidentiel|borrador|confidencial",
    re.I,
)


class Watermarks:
    """Gathers one file's watermarks, page by page."""

    def __init__(self) -> None:
        self.found: dict[str, None] = {}
        self.stamps: Counter[str] = Counter()

    def take_from(self, glyphs: list[Glyph], contents: Contents, around: Surroundings) -> set[TextObject]:
        """Return the page's texts that are watermarks, and note their words."""
        texts = contents.texts.values()
        suspects = {text for text in texts if text.opacity and (text.size >= LARGE or _is_diagonal(text))}
        if not suspects:
            return set()
        others = [glyph.box for glyph in glyphs if glyph.source not in suspects]
        marks: set[TextObject] = set()
        for _, members in groupby((g for g in glyphs if g.source in suspects), key=lambda g: _look(g.source)):
            stretch = list(members)
            text, box = stretch[0].source, union(glyph.box for glyph in stretch)
            phrases = [clean_line(phrase.text) for phrase in phrases_at_angle(stretch, text.angle)]
            words = " ".join(dict.fromkeys(phrases))
            is_pale = text.opacity < MIN_OPACITY or (lightness(text.colour) > PALE and text not in around.on_dark)
            if _is_diagonal(text):
                is_large = text.size >= LARGE and len(words) <= MAX_LENGTH and bool(others or contents.pictures)
                is_mark = is_pale or text.is_artifact or is_large
            else:
                is_mark = (is_pale or text.is_artifact) and self._is_backdrop(text, box, words, others, contents.frame)
            # What cannot be seen at all is hidden content.
            is_seen = min(text.colour) < 250 or text in around.on_dark
            if is_mark and is_seen:
                marks |= {glyph.source for glyph in stretch}
                if not any(glyph.unseen for glyph in stretch[:: max(len(stretch) - 1, 1)]):
                    self.found[words] = None
        return marks

    def takes_stamp(self, words: str, text: TextObject) -> bool:
        """Return whether sideways text in a margin is a watermark, being pale or a word such as DRAFT, and note it."""
        is_mark = text.opacity < MIN_OPACITY or lightness(text.colour) > PALE or bool(_STATUS.fullmatch(words))
        if is_mark:
            self.stamps[words] += 1
        return is_mark

    def properties(self, page_count: int) -> dict[str, str]:
        """Return the watermarks' words as a property. A stamp counts if every page has it."""
        named = [*self.found, *(stamp for stamp, count in self.stamps.items() if count == page_count)]
        return {"watermark": shorten("; ".join(named[:MAX_NAMED]), MAX_LENGTH)} if named else {}

    def _is_backdrop(
        self, text: TextObject, box: Rectangle, words: str, others: list[Rectangle], frame: Rectangle
    ) -> bool:
        """Return whether large, level text lies across the page's own, or stands as only a watermark does."""
        if len(words) > MAX_LENGTH or not any(map(str.isalpha, words)):
            return False
        if words in self.found or (text.size >= HUGE and _STATUS.fullmatch(words)):
            return True
        # A cover's title stands in the middle too, but on a page with little else.
        is_central = text.size >= HUGE and words.isupper() and box.grown(0.1 * frame.height).holds(*frame.centre)
        inner = box.grown(-0.2 * text.size)
        return (is_central and len(others) > MIN_BODY) or sum(inner.holds(*other.centre) for other in others) > 3


def _is_diagonal(text: TextObject) -> bool:
    return MIN_SLANT <= text.angle % 90 <= 90 - MIN_SLANT


def _look(text: TextObject) -> tuple[object, ...]:
    return text.angle, round(text.size), text.colour, text.opacity
