"""Finds the words in a picture of a page, whichever way up it is and in whatever language."""

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from statistics import fmean, median
from typing import TYPE_CHECKING

from django.utils.translation import gettext
from PIL import Image

from knowledge.parsing.ocr.table_order import in_rows
from knowledge.parsing.pages.lines import UNSPACED
from knowledge.parsing.pages.page import Page, Rectangle, Word
from knowledge.parsing.reading import Context, page_list
from knowledge.parsing.tesseract import HIGH_CONFIDENCE, OcrWord, recognise
from ragsite.errors import SetupError

if TYPE_CHECKING:
    from knowledge.parsing.ocr.attempt import Attempt
    from knowledge.parsing.ocr.reader import Reader

DPI = 300
MAX_PIXELS = 25_000_000
LOW_CONFIDENCE = 25  # Tesseract's confidence in a word, out of 100.
STAMP_CHARACTERS = 200  # Less typed text than this is a stamp on a scan; with more, a picture is a figure.
# From Thai to Khmer, Chinese, Japanese and Korean, where Tesseract reports each syllable as a word.
_SYLLABLE = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
_MICRO_SIGN = re.compile("(?<=[ά-ώ])\u00b5|\u00b5(?=[ά-ώ])")  # The Greek pack gives it for the letter.


def fitting_scale(wanted: float, width: float, height: float) -> float:
    return min(wanted, math.sqrt(MAX_PIXELS / max(width * height, 1)), 30_000 / max(width, height, 1))


@dataclass
class Recogniser:
    """Runs OCR on one file's pages, and records those that need a warning."""

    context: Context
    blank: list[int] = field(default_factory=list)
    unclear: list[int] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    missed: list[int] = field(default_factory=list)
    lacking: dict[str, list[int]] = field(default_factory=dict)  # The pages that need each missing language.
    obstacle: str = ""

    @cached_property
    def _reader(self) -> "Reader":
        from knowledge.parsing.ocr.reader import Reader  # SciPy is slow to import.

        return Reader(self.context)

    def add_to(self, page: Page, image: Image.Image, is_garbled: bool = False) -> Page:
        """Return the page with the words found in `image`, which shows its frame. Its own stay, unless garbled."""
        is_figure = len(page.text) >= STAMP_CHARACTERS and not is_garbled
        try:
            if self.obstacle:
                raise SetupError(self.obstacle)
            reading = _reading(image, is_figure, self._reader)
        except SetupError as error:
            self.obstacle = str(error)
            self.missed.append(page.number)
            return page
        for language in sorted(self._reader.lacking):
            self.lacking.setdefault(language, []).append(page.number)
        turns, image, seen, rules = reading.turns, reading.image, reading.words, reading.rules
        known = [] if is_garbled else page.runs
        found = Page(page.number, page.frame.turned(turns), (page.turns + turns) % 4)
        found.rules = [_on_page(rule, image, found.frame) for rule in rules]
        found.runs = _runs(seen, image, found.frame, HIGH_CONFIDENCE if is_figure else LOW_CONFIDENCE)
        if not found.runs and not known:
            self.blank.append(page.number)
        elif found.runs and not is_figure and (reading.share_read < 0.7 or reading.is_partial):
            self.unclear.append(page.number)
        if turns and len(found.text) < len(page.text) and known:
            return page
        if not turns and known:  # What is typed is exact, so only the rest is taken from the picture.
            typed = [word.box for run in known for word in run]
            fresh = [[word for word in run if not _is_over(word.box, typed)] for run in found.runs]
            return replace(page, runs=[*known, *filter(None, fresh)], rules=page.rules + found.rules)
        found.runs += [[replace(word, box=word.box.turned(turns)) for word in run] for run in known]
        return found

    def warnings(self) -> list[str]:
        messages = [
            (self.blank, gettext("No text was recognised in the picture on {pages}.")),
            (self.unclear, gettext("The text on {pages} was hard to recognise; check it, and the OCR languages.")),
            (self.damaged, gettext("The file is damaged on {pages}, which could not be read.")),
            (self.missed, gettext("Text recognition could not run on {pages}.")),
        ]
        warnings = [message.format(pages=page_list(pages)) for pages, message in messages if pages]
        return [*warnings, *self.language_warnings(), *filter(None, [self.obstacle])]

    def language_warnings(self) -> list[str]:
        message = gettext(
            "The text on {pages} needs Tesseract's language “{language}”, which is not installed and could not be "
            "downloaded."
        )
        return [message.format(pages=page_list(pages), language=language) for language, pages in self.lacking.items()]


def _reading(image: Image.Image, is_figure: bool, reader: "Reader") -> "Attempt":
    """Return the best reading of a picture, with no words if they are only noise."""
    from knowledge.parsing.ocr.preprocessing import has_unread_letters  # SciPy is slow to import.

    best = reader.read(image, is_figure)
    seen = best.words
    # In a photograph, Tesseract finds a few stray letters.
    words = [word.text for word in seen if word.is_confident]
    has_words = sum(len(text) for text in words if sum(map(str.isalnum, text)) > 1 or _SYLLABLE.match(text)) > 3
    if best.share_read < 0.25 or not has_words:
        return replace(best, turns=0, image=image, words=[], rules=[])
    if not is_figure and has_unread_letters(best.image, [word.box for word in seen]):
        _add_missed(seen, recognise(best.image, reader.context, best.languages, as_one_block=True))
    return best


def _add_missed(seen: list[OcrWord], second_reading: list[OcrWord]) -> None:
    """Add the words that only the second pass found. Page segmentation takes a lone figure for a speck."""
    boxes = [word.box for word in seen]
    for word in second_reading:
        level = [index for index, other in enumerate(seen) if other.box.is_level_with(word.box)]
        if (
            level
            and word.confidence >= HIGH_CONFIDENCE
            and any(map(str.isalnum, word.text))
            and not _is_over(word.box, boxes)
        ):
            before = [index for index in level if seen[index].box.left < word.box.left]
            neighbour = max(before, key=lambda index: seen[index].box.left, default=level[0])
            seen.insert(neighbour + bool(before), replace(word, line=seen[neighbour].line))


def _on_page(box: Rectangle, image: Image.Image, frame: Rectangle) -> Rectangle:
    scale = frame.width / image.width
    left, bottom, right, top = (edge * scale for edge in box)
    return Rectangle(frame.left + left, frame.top + bottom, frame.left + right, frame.top + top)


def _runs(seen: list[OcrWord], image: Image.Image, frame: Rectangle, min_confidence: float) -> list[list[Word]]:
    lines = [list(words) for _, words in groupby(seen, key=lambda word: word.line)]
    lines = [words for words in lines if fmean(word.confidence for word in words) > min_confidence]
    heights = [max(word.box.height for word in words) for words in lines]
    usual = median(height for height, words in zip(heights, lines, strict=True) for _ in words) if lines else 0
    runs = []
    for height, words in zip(heights, lines, strict=True):
        # A line's height depends on its letters, so only a clear difference counts as another size.
        size = height if height > 1.35 * usual else usual
        tallest = max(words, key=lambda word: word.box.height)
        middle = median(word.box.top for word in words if word.box.top > tallest.box.top - size / 8) - size / 2
        run: list[Word] = []
        for word in words:
            box = _on_page(word.box._replace(bottom=middle - size / 2, top=middle + size / 2), image, frame)
            follows_space = not (run and UNSPACED.match(word.text) and UNSPACED.match(run[-1].text[-1]))
            follows_space = follows_space and (word.follows_space or not _SYLLABLE.match(word.text))
            run.append(Word(_MICRO_SIGN.sub("μ", word.text), box, 1.1 * box.height, follows_space=follows_space))
        runs.append(run)
    return in_rows(runs)


def _is_over(box: Rectangle, others: list[Rectangle]) -> bool:
    return any(box.shares_column_with(other) and box.is_level_with(other) for other in others)
