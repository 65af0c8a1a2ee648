"""Puts the lines of a scanned table in rows. Tesseract reads its columns as separate blocks, in any order."""

from knowledge.parsing.pages.figures import is_figure
from knowledge.parsing.pages.page import Rectangle, Word, union

MAX_GAP = 4  # Between rows of figures, in heights of a line.
HEADER_HEIGHT = 6
MAX_RUNS = 1500

Run = list[Word]


def in_rows(runs: list[Run]) -> list[Run]:
    """Return the runs with those of each table joined across, from the top down, in the place of its first."""
    if len(runs) > MAX_RUNS:
        return runs
    for area in _tables(runs):
        inside = [index for index, run in enumerate(runs) if area.holds(*_box(run).centre)]
        rows: list[Run] = []
        for run in sorted((runs[index] for index in inside), key=lambda run: -run[0].box.top):
            if rows and rows[-1][0].box.top - run[0].box.top < run[0].box.height / 2:
                rows[-1] = sorted([*rows[-1], *run], key=lambda word: word.box.left)
            else:
                rows.append(run)
        taken = set(inside)
        runs = [run for index, run in enumerate(runs) if index not in taken]
        runs[min(taken, default=0) : min(taken, default=0)] = rows
    return runs


def _tables(runs: list[Run]) -> list[Rectangle]:
    """Return the areas where several lines of figures each stand to the right of a label."""
    figures = [_box(run) for run in runs if _is_figures(run)]
    labels = [_box(run) for run in runs if not _is_figures(run)]
    groups: list[list[Rectangle]] = []
    for box in sorted(figures, key=lambda box: -box.top):
        beside = [label for label in labels if label.right < box.left and label.is_level_with(box)]
        if beside:
            if not groups or groups[-1][-1].bottom - box.top > MAX_GAP * box.height:
                groups.append([])
            groups[-1].append(union([box, max(beside, key=lambda label: label.right)]))
    areas = [(union(rows), rows[0].height) for rows in groups]
    return [
        area._replace(top=area.top + HEADER_HEIGHT * height) for area, height in areas if area.height > 1.8 * height
    ]


def _is_figures(run: Run) -> bool:
    """Return whether a run has figures and no words, but for signs and specks."""
    return any(is_figure(word.text) for word in run) and all(is_figure(word.text) or len(word.text) < 3 for word in run)


def _box(run: Run) -> Rectangle:
    return union(word.box for word in run)
