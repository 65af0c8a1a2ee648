"""Finds a quotation from one reading of a file in another, where its spacing and signs may differ."""

import re
from bisect import bisect_left
from itertools import accumulate

_WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


class QuoteFinder:
    def __init__(self, text: str) -> None:
        self.ranges = [match.span() for match in _WORD.finditer(text)]
        self.joined = " " + "".join(f"{text[start:end]} " for start, end in self.ranges)
        self.starts = list(accumulate((end - start + 1 for start, end in self.ranges), initial=0))

    def find(self, quote: str, near: int = 0) -> tuple[int, int] | None:
        """Return the range of the quotation's words, in their order and nearest to an offset, or None."""
        words = words_of(quote)
        places = re.finditer(re.escape(f" {' '.join(words)} "), self.joined) if words else ()
        firsts = (bisect_left(self.starts, place.start()) for place in places)
        found = ((self.ranges[first][0], self.ranges[first + len(words) - 1][1]) for first in firsts)
        return min(found, key=lambda span: abs(span[0] - near), default=None)


def find_quote(quote: str, text: str, near: int) -> tuple[int, int] | None:
    """Return the range of the quotation itself if the text has it, else that of its words."""
    starts = [match.start() for match in re.finditer(re.escape(quote), text)] if quote else []
    if not starts:
        return QuoteFinder(text).find(quote, near)
    start = min(starts, key=lambda start: abs(start - near))
    return start, start + len(quote)
