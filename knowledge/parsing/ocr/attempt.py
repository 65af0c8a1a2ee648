"""One reading of a picture by Tesseract, and how well it went."""

from dataclasses import dataclass
from itertools import groupby

from PIL import Image, ImageDraw

from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.tesseract import OcrWord

READS_WELL = 0.6  # The share of the text that is read with confidence.
MIN_LEGIBLE = 0.25  # With less, the words say nothing of their language.
MIN_UNREAD = 0.1  # A page with less than this in lines that read badly has no second script, but a logo or a signature.
SHORT_TEXT = 300  # Characters.
DOUBTFUL = 85  # Tesseract's confidence in a word.
OWN_SCRIPT = 55  # Its mean confidence in a line.


@dataclass(frozen=True)
class Attempt:
    turns: int
    image: Image.Image  # Turned, and without its rules.
    rules: list[Rectangle]
    languages: tuple[str, ...]
    words: list[OcrWord]
    is_partial: bool = False  # Much of the ink is in no word.

    @property
    def share_read(self) -> float:
        return _share_read(self.words)

    @property
    def reads_well(self) -> bool:
        return self.share_read > READS_WELL and sum(len(word.text) for word in self.words if word.is_confident) > 3

    @property
    def has_read_lines(self) -> bool:
        return self.reads_well or self._share_in_lines(are_read=True) > MIN_LEGIBLE

    @property
    def needs_another_script(self) -> bool:
        return not self.reads_well or self._share_in_lines(are_read=False) > MIN_UNREAD

    @property
    def is_short(self) -> bool:
        return _length(self.words) < SHORT_TEXT

    @property
    def doubtful_words(self) -> list[OcrWord]:
        return [word for word in self.words if word.confidence < DOUBTFUL and any(map(str.isalpha, word.text))]

    def without_read_lines(self) -> Image.Image:
        image = self.image.copy()
        for line in _lines(self.words):
            if _share_read(line) >= READS_WELL:
                box = union(word.box for word in line)
                ImageDraw.Draw(image).rectangle((box.left - 2, -box.top - 2, box.right + 2, -box.bottom + 2), fill=255)
        return image

    def _share_in_lines(self, are_read: bool) -> float:
        """Return the share of the text that is in lines of some length which read well, or else badly."""
        lines = (line for line in _lines(self.words) if _is_read(line) == are_read)
        return sum(length for line in lines if (length := _length(line)) > 12) / max(_length(self.words), 1)

    @property
    def score(self) -> float:
        """Return how much is read and how surely. It goes by width, as scripts differ in their number of letters."""
        return sum(word.box.width * word.confidence**2 for word in self.words if word.is_upright)


def _length(words: list[OcrWord]) -> int:
    return sum(len(word.text) for word in words)


def _share_read(words: list[OcrWord]) -> float:
    return sum(len(word.text) for word in words if word.is_confident) / max(_length(words), 1)


def _is_read(line: list[OcrWord]) -> bool:
    """Return whether a line is in the script that it was read in. Blurred print is less sure, but not this much."""
    return sum(word.confidence * len(word.text) for word in line) > OWN_SCRIPT * _length(line)


def _lines(words: list[OcrWord]) -> list[list[OcrWord]]:
    return [list(members) for _, members in groupby(words, key=lambda word: word.line)]
