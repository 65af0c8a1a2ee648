"""Finds the words in a picture of a page, whichever way up it is."""

import math
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import fmean, median

from django.utils.translation import gettext
from PIL import Image

from knowledge.parsing.pages.lines import UNSPACED
from knowledge.parsing.pages.page import Page, Rectangle, Word
from knowledge.parsing.reading import Context, page_list
from knowledge.parsing.tesseract import OcrWord, recognise
from ragsite.errors import SetupError

DPI = 300
MAX_PIXELS = 25_000_000
HIGH_CONFIDENCE = 70  # Tesseract's confidence in a word, out of 100.
LOW_CONFIDENCE = 25
STAMP_CHARACTERS = 200  # Less typed text than this is a stamp on a scan; with more, a picture is a figure.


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
    obstacle: str = ""

    def add_to(self, page: Page, image: Image.Image, is_garbled: bool = False) -> Page:
        """Return the page with the words found in `image`, which shows its frame. Its own stay, unless garbled."""
        is_figure = len(page.text) >= STAMP_CHARACTERS and not is_garbled
        try:
            if self.obstacle:
                raise SetupError(self.obstacle)
            turns, image, seen, rules = _upright_reading(image, is_figure, self.context)
        except SetupError as error:
            self.obstacle = str(error)
            self.missed.append(page.number)
            return page
        known = [] if is_garbled else page.runs
        found = Page(page.number, page.frame.turned(turns), (page.turns + turns) % 4)
        found.rules = [_on_page(rule, image, found.frame) for rule in rules]
        found.runs = _runs(seen, image, found.frame, HIGH_CONFIDENCE if is_figure else LOW_CONFIDENCE)
        if not found.runs and not known:
            self.blank.append(page.number)
        elif found.runs and not is_figure and _confident_letters(seen) < 0.7 * sum(len(word.text) for word in seen):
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
        return [*warnings, self.obstacle] if self.obstacle else warnings


def _upright_reading(
    image: Image.Image, is_figure: bool, context: Context
) -> tuple[int, Image.Image, list[OcrWord], list[Rectangle]]:
    """Run OCR, and try other rotations if it reads badly. Tesseract's own detection needs a full page."""
    # SciPy is slow to import.
    from knowledge.parsing.ocr_preprocessing import has_unread_letters, without_rules

    readings = []
    for turns in (0,) if is_figure else (0, 3, 1, 2):
        turned, rules = without_rules(image.rotate(90 * turns, expand=True))
        seen = recognise(turned, context)
        readings.append((turns, turned, seen, rules))
        if not seen or _confident_letters(seen) > max(0.6 * sum(len(word.text) for word in seen), 3):
            break
    turns, turned, seen, rules = max(readings, key=lambda reading: _confident_letters(reading[2]))
    # In a photograph, Tesseract finds a few stray letters.
    has_words = sum(len(word.text) for word in seen if _is_confident(word) and sum(map(str.isalnum, word.text)) > 1) > 3
    is_noise = _confident_letters(seen) < 0.25 * sum(len(word.text) for word in seen)
    if is_noise or not has_words:
        return 0, image, [], []
    if not is_figure and has_unread_letters(turned, [word.box for word in seen]):
        _add_missed(seen, recognise(turned, context, as_one_block=True))
    return turns, turned, seen, rules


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


def _is_confident(word: OcrWord) -> bool:
    return word.confidence >= HIGH_CONFIDENCE and (word.box.width >= word.box.height or len(word.text) < 3)


def _confident_letters(seen: list[OcrWord]) -> int:
    return sum(len(word.text) for word in seen if _is_confident(word))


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
            is_joined = run and UNSPACED.match(word.text) and UNSPACED.match(run[-1].text[-1])
            run.append(Word(word.text, box, 1.1 * box.height, follows_space=not is_joined))
        runs.append(run)
    return runs


def _is_over(box: Rectangle, others: list[Rectangle]) -> bool:
    return any(box.shares_column_with(other) and box.is_level_with(other) for other in others)
