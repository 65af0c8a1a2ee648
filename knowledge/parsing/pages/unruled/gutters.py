"""Parts cells that nearly touch, where the rows around them show that a column begins."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise

from knowledge.parsing.pages.figures import is_amount
from knowledge.parsing.pages.lines import Line, line_of, phrases
from knowledge.parsing.pages.page import Page, Word
from knowledge.parsing.pages.unruled.narrow_gutters import ALIGNMENT, MIN_GUTTER, narrow_gutters

MIN_ROWS = 2


class Gutters:
    """The edges of the cells on a page that have another cell to their left."""

    def __init__(self, page: Page) -> None:
        self.page = page
        cells = [phrase for run in page.runs for phrase in phrases(run, run[0].size)[1:]]
        self.lefts = sorted(phrase[0].box.left for phrase in cells)
        self.rights = sorted(phrase[-1].box.right for phrase in cells if is_amount(phrase[-1].text))

    def lines(self) -> list[Line]:
        """Return a line for each of the page's runs."""
        return list(map(self._line_of, self.page.runs, narrow_gutters(self.page.runs)))

    def _line_of(self, words: list[Word], cuts: list[int]) -> Line:
        line = line_of(words, self.page)
        if len(self.lefts) >= MIN_ROWS:
            gaps = [(after.box.left - before.box.right) / line.size for before, after in pairwise(words)]
            wide = [index for index, gap in enumerate(gaps) if MIN_GUTTER < gap <= 1]
            cuts = sorted({*cuts, *(i + 1 for i in wide if self._opens_cell(words[i + 1]) and _stands_out(gaps, i))})
        if not cuts:
            return line
        parts = (line_of(words[start:end], self.page) for start, end in pairwise([0, *cuts, len(words)]))
        return replace(line, cells=[cell for part in parts for cell in part.cells])

    def _opens_cell(self, word: Word) -> bool:
        return _is_among(word.box.left, self.lefts) or (is_amount(word.text) and _is_among(word.box.right, self.rights))


def _stands_out(gaps: list[float], index: int) -> bool:
    """Return whether a gap is unlike the spaces beside it, which are all wide in justified or typewritten text."""
    beside = [gap for gap in gaps[max(index - 2, 0) : index + 3] if gap > 0.1]
    is_alone = sum(gap <= 1 for gap in beside) == 1
    return gaps[index] > 1.4 * min(beside) or (is_alone and gaps[index] > 0.65)


def _is_among(edge: float, edges: list[float]) -> bool:
    return bisect_right(edges, edge + ALIGNMENT) - bisect_left(edges, edge - ALIGNMENT) >= MIN_ROWS
