"""Tells the next line of a cell from the next row, by rules, spacing, the order of drawing and the words."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median_low

from knowledge.parsing.pages.figures import is_amount, is_figure
from knowledge.parsing.pages.lines import UNSPACED
from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pages.unruled.levels import Fragment, Level

# Distances from one level to the next, in font sizes.
MIN_PITCH = 0.85  # Nearer levels overlap, as cells that are aligned at the middle do.
MAX_WRAP_PITCH = 1.55
CLEAR_DIFFERENCE = 0.15
_UNFINISHED = re.compile(r"(?:[,&/]|\w-|\b(?:and|by|for|from|in|of|on|or|the|to|with))$")


def find_rows(levels: list[Level], columns: Sequence[Rectangle], rules: list[Rectangle]) -> list[list[Level]]:
    """Group a table's levels by row."""
    cutter = _Cutter(levels, columns, rules)
    rows, lowest = [levels[:1]], {fragment.column: fragment for fragment in levels[0].fragments}
    for index, level in enumerate(levels[1:]):
        if cutter.opens_row(index, lowest):
            rows.append([])
            lowest = {}
        rows[-1].append(level)
        lowest |= {fragment.column: fragment for fragment in level.fragments}
    return rows


def is_ruled_off(upper: Level, lower: Level, columns: Sequence[Rectangle], rules: list[Rectangle]) -> bool:
    """Return whether a rule runs between two levels, from the first column to the last."""
    return any(
        lower.y < rule.top < upper.y and rule.left < columns[0].right and columns[-1].left < rule.right
        for rule in rules
    )


class _Cutter:
    """Its lists have an entry for each place between two levels."""

    def __init__(self, levels: list[Level], columns: Sequence[Rectangle], rules: list[Rectangle]) -> None:
        self.columns, self.levels = columns, levels[1:]
        self.pitches = [(upper.y - lower.y) / max(upper.size, lower.size) for upper, lower in pairwise(levels)]
        self.ruled = [is_ruled_off(upper, lower, columns, rules) for upper, lower in pairwise(levels)]
        # Most programs draw a row cell by cell, so text above that is drawn after text below is in the same row.
        orders = [[fragment.order for fragment in level.fragments] for level in levels]
        latest, earliest = accumulate(map(max, orders), max), list(accumulate(map(min, orders[::-1]), min))[::-1]
        self.bound = [above > below for above, below in zip(latest, earliest[1:], strict=False)]
        labelled = [i for i, level in enumerate(self.levels) if _is_labelled(level) and self.pitches[i] >= MIN_PITCH]
        free = [index for index in labelled if not self.bound[index]] or labelled
        fresh = [index for index in free if _is_fresh(self.levels[index])]
        free = fresh if len(fresh) > len(free) / 4 else free  # Some tables are in small letters throughout.
        self.row_pitch = (
            median_low(self.pitches[index] for index in free) if free else MAX_WRAP_PITCH + CLEAR_DIFFERENCE
        )
        self.rules_each_row = sum(self.ruled) > 1 and sum(self.ruled[index] for index in free) > 0.7 * len(free)
        self.is_padded = self.row_pitch > MAX_WRAP_PITCH or any(
            MIN_PITCH <= pitch < self.row_pitch - CLEAR_DIFFERENCE and level.fragments[0].text[0].islower()
            for pitch, level in zip(self.pitches, self.levels, strict=True)
        )

    def opens_row(self, index: int, lowest: dict[int, Fragment]) -> bool:
        """Return whether the level below a place starts a row. `lowest` has the last line of each cell in the row."""
        level, pitch = self.levels[index], self.pitches[index]
        pairs = [(lowest[each.column], each) for each in level.fragments if each.column in lowest]
        is_tight = pitch < self.row_pitch - CLEAR_DIFFERENCE
        has_label = 0 in level.columns
        figures = [
            (above, below)
            for above, below in pairs
            if is_figure(below.text) and (below.column or is_figure(above.text))
        ]
        if self.ruled[index]:
            return True
        if any(is_figure(above.text) for above, _ in figures):
            return has_label or not (is_tight and (self.bound[index] or self.rules_each_row)) or pitch < MIN_PITCH
        is_apart = pitch > MAX_WRAP_PITCH and not (is_tight or self.rules_each_row)
        if is_apart and 0 in lowest and _is_labelled(level) and level.fragments[0].text[0].isupper():
            return True  # Whatever the order of drawing: values may be added to a page afterwards.
        if pitch < MIN_PITCH or (self.bound[index] and (is_tight or not _is_fresh(level) or not self.is_padded)):
            return False
        if figures and has_label and len(lowest) > 1 and _is_fresh(level):
            return True
        if not has_label and self._leads_next(index):
            return True
        if has_label and 0 in lowest and (lowest[0].text.endswith(":") or lowest[0].line.is_bold != level.is_bold):
            if set(lowest) == {0} or all(fragment.line.is_bold for fragment in lowest.values()):
                return True  # That was a section's label, or the header.
        elif set(lowest) == {0} and has_label and is_tight and self._was_full(*pairs[0]):
            return False
        if 0 not in lowest and level.columns == {0}:
            return True
        if self.rules_each_row or (is_tight and pitch <= MAX_WRAP_PITCH and (self.is_padded or not _is_fresh(level))):
            return False
        if pitch > MAX_WRAP_PITCH or self.is_padded:
            # A further paragraph of a cell stands apart too.
            return has_label or len(level.fragments) > 1 or not pairs or not _is_prose(*pairs[0])
        if not pairs or figures or (len(pairs) < len(level.fragments) and not has_label):
            return True
        if has_label and pairs[0][0].text[0].islower() and any(is_amount(above.text) for above, _ in pairs[1:]):
            return True  # In a table of small letters, only an amount shows that a row is complete.
        wraps = [self._wraps(above, below) for above, below in pairs]
        return not (wraps[0] if has_label else any(wraps))

    def _leads_next(self, index: int) -> bool:
        """Return whether a level goes with the one below it, as the top of a cell that is taller than its label."""
        if index + 1 == len(self.levels) or self.rules_each_row or self.ruled[index + 1]:
            return False
        is_nearer = (
            self.pitches[index + 1] < self.pitches[index] - CLEAR_DIFFERENCE and self.pitches[index] > MAX_WRAP_PITCH
        )
        has_label_next = 0 in self.levels[index + 1].columns
        return (self.bound[index + 1] and not self.bound[index]) or (is_nearer and has_label_next)

    def _was_full(self, above: Fragment, below: Fragment) -> bool:
        """Return whether the line above had no room for the first word below."""
        first_word = 1 if UNSPACED.match(below.text) else len(below.text.split()[0])
        return self.columns[above.column].width - above.box.width < (first_word + 1) * 0.55 * above.line.size

    def _wraps(self, above: Fragment, below: Fragment) -> bool:
        """Return whether a fragment is the rest of the one above, where spacing does not tell."""
        if above.text.endswith(":"):
            return False
        was_full, size = self._was_full(above, below), above.line.size
        is_long = above.box.width > (16 if above.column == 0 else 6) * size
        changes_case = below.text[0].islower() and (not above.text[0].islower() or (was_full and " " in above.text))
        return changes_case or bool(_UNFINISHED.search(above.text[-8:])) or (was_full and is_long and above.column > 0)


def _is_labelled(level: Level) -> bool:
    return 0 in level.columns and len(level.columns) > 1


def _is_fresh(level: Level) -> bool:
    """Return whether a level looks like the start of a row: it has a label and more, and continues no sentence."""
    return _is_labelled(level) and not any(fragment.text[0].islower() for fragment in level.fragments)


def _is_prose(above: Fragment, below: Fragment) -> bool:
    return above.text.endswith((".", ":", ";")) and below.text.count(" ") > 2
