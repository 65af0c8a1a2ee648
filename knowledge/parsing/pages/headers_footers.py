"""Removes running headers, footers and page numbers, which would otherwise break into sentences."""

import re
from collections import Counter

from knowledge.parsing.pages.lines import Line

MARGIN = 0.12  # Of the page's height.
MAX_FOOTER_CELLS = 3  # More than this is a table's header, repeated on purpose.
SLUG_MARGIN, MAX_SLUG_SIZE = 0.05, 7


def without_headers_footers(pages: list[list[Line]]) -> list[list[Line]]:
    outermost = [_outermost(lines) for lines in pages]
    seen = Counter(form for lines in outermost for form in {form for line in lines for form in _forms(line)})
    often = max(2, min(4, (len(pages) + 1) // 2))
    candidates = [line for lines in outermost for line in lines]
    running = {line for line in candidates if any(seen[form] >= often for form in _forms(line))}
    # A footer that names the chapter changes too often to be known by its words, but it keeps its place.
    numbered = [line for line in candidates if _has_page_number(line)]
    places = Counter(map(_place, numbered))
    running |= {line for line in numbered if places[_place(line)] >= max(often, 3, len(pages) / 3)}
    kept = [[line for line in lines if line not in running] for lines in pages]
    return kept if any(kept) else pages


def _outermost(lines: list[Line]) -> list[Line]:
    """Return the lines in the top and bottom margins that stand clear of the body."""
    found = []
    downwards = sorted(lines, key=lambda line: -line.height_on_page)
    for ordered in (downwards, downwards[::-1]):
        group = []
        for line, inner in zip(ordered[:4], [*ordered[1:], None], strict=False):
            margin = 2 * MARGIN if line.text.isdecimal() else MARGIN
            is_row = line.is_row or (len(line.cells) > MAX_FOOTER_CELLS and not _is_slug(line))
            if margin < line.height_on_page < 1 - margin or is_row:
                break
            group.append(line)
            if inner is None or max(line.box.bottom - inner.box.top, inner.box.bottom - line.box.top) > 0.8 * line.size:
                found += group
                group = []
    return found


def _forms(line: Line) -> set[tuple[str, float]]:
    """Return the keys by which a line matches across pages: as it is, and with a number relative to the page's."""
    texts = {re.sub(r"\d+", "0", line.text) if _is_slug(line) else line.text}
    for number in re.finditer(r"\b\d{1,5}\b", line.text):
        before, after = line.text[: number.start()], line.text[number.end() :]
        texts.add(f"{before}<page{int(number[0]) - line.page:+}>{after}")
    return {(text, line.size) for text in texts}


def _is_slug(line: Line) -> bool:
    """Return whether the line may be a print shop's: small, at the very foot, and with job numbers and times."""
    has_words = sum(map(str.isalpha, line.text)) > 10
    return line.height_on_page < SLUG_MARGIN and line.size <= MAX_SLUG_SIZE and len(line.cells) > 1 and has_words


def _has_page_number(line: Line) -> bool:
    """Return whether a bare number stands apart at either end. A footnote has one too, but is a sentence."""
    ends = (line.cells[0].text, line.cells[-1].text)
    return len(line.cells) > 1 and any(end.isdecimal() and len(end) < 4 for end in ends) and line.text[-1] != "."


def _place(line: Line) -> int:
    return round(line.height_on_page * 100)
