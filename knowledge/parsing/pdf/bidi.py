"""Puts right-to-left text in logical order.

A PDF holds glyphs where they stand, and PDFium's own reordering depends on how the file groups them. So lines are
sorted by position, and the Unicode bidirectional algorithm is undone.
"""

import ctypes
import re
import unicodedata
from bisect import bisect_left
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

import pypdfium2.raw as raw

from knowledge.parsing.pages.lines import CELL_GAP, RIGHT_TO_LEFT
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pdf.glyphs import Glyph, Space
from knowledge.parsing.pdf.objects import Contents
from knowledge.parsing.pdf.signs import MIRRORED

WORD_GAP = 0.17  # In font sizes.
_PRESENTATION_FORMS = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")
_LAM_ALEF = re.compile("([اأإآ])(ل)")
_BRACKETS = {bracket: pair for pair in ("()", "[]", "{}", "«»") for bracket in pair}
# These match a line in visual order, with one letter for each glyph's class: see `_class_of`.
_LATIN = re.compile(r"(?:\$?N+(?:[,-]N+)*)?L(?:[^RA]*[LN])?%?")
_NUMBER = re.compile(r"\$?N+(?:[,-]N+)*[%$]?")
_ARABIC_NUMBER = re.compile(r"\$?N+(?:,N+)*%?")
_RIGHT_TO_LEFT_RUN = re.compile(r"[RA](?:[^L]*[RA])?")


def is_right_to_left(text: str) -> bool:
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def clustered(glyphs: list[Glyph], layer: Any, contents: Contents, turns: int) -> list[Glyph]:
    """Return upright glyphs with each ligature as one, in boxes that start at the pen and have the line's height.

    Where a file states a glyph's text, as Chromium does for Arabic, PDFium gives only the box of its ink.
    """

    def pen(glyph: Glyph) -> tuple[object, float]:
        if (
            glyph.index < 0
            or (glyph.source.angle + 90 * turns) % 360
            or not (RIGHT_TO_LEFT.match(glyph.text) or _is_mark(glyph))
        ):
            return glyph, 0
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(layer, glyph.index, x, y)
        return glyph.source, Rectangle(x.value, y.value, x.value, y.value).turned(turns).left

    read = {glyph.source for glyph in glyphs}
    unread = {text.order: text.box.turned(turns) for text in contents.texts.values() if text not in read}
    result = []
    for (source, left), members in groupby(glyphs, key=pen):
        parts = list(members)
        if source is parts[0]:
            result += parts
            continue
        # The letters of one glyph come reversed, unless they have a share of its box each.
        letters = sorted((part for part in reversed(parts) if not _is_mark(part)), key=lambda part: -part.box.left)
        text = "".join(part.text for part in letters)
        text = "الله" if text == "هللا" else _LAM_ALEF.sub(r"\2\1", text) if len(text) == 2 else text
        text += "".join(part.text for part in parts if _is_mark(part))
        text = _PRESENTATION_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]).strip(), text)
        first, box = parts[0], union(part.box for part in parts)
        if letters and len(letters) < len(parts):  # The box may be that of a vowel mark, with its letter drawn next.
            later = (unread.get(first.source.order + step) for step in range(1, len(parts)))
            box = union([box, *(other for other in later if other and other.shares_column_with(box))])
        baseline, size = first.source.baseline(turns), first.size
        left = left if letters and abs(left - box.left) < 0.3 * size else box.left
        result.append(
            replace(first, text=text, box=Rectangle(left, baseline - size / 4, box.right, baseline + size * 0.9))
        )
    return [glyph for glyph in result if glyph.text]


def in_logical_order(line: list[Glyph], is_mirrored: bool) -> list[Glyph]:
    """Take a line in visual order, and return it in reading order, set from the left of a page that may be mirrored."""
    has_letters = any(RIGHT_TO_LEFT.match(glyph.text) for glyph in line)
    if not (has_letters or is_mirrored):
        return line
    phrases = _phrases(line)
    result: list[Glyph] = []
    for phrase in reversed(phrases) if is_mirrored else phrases:
        box, items = union(glyph.box for glyph in phrase), _with_spaces(phrase)
        text = "".join(glyph.text for glyph in phrase)
        if RIGHT_TO_LEFT.search(text):
            items = _from_right(items) if _starts_right(text, is_mirrored) else _from_left(items)
            _turn_brackets(items)
        elif is_mirrored and (has_letters or len(phrases) > 1) and re.fullmatch(r"[.()]\w{1,2}\)?", text):
            items = _from_right(items)  # An item's number.
            _turn_brackets(items)
        result += _set_in(items, box.mirrored() if is_mirrored else box)
    return result


def _starts_right(visual: str, is_mirrored: bool) -> bool:
    """Return whether a phrase in mixed scripts is read from the right, by its ends or else by most of its letters."""
    has_right_start = bool(RIGHT_TO_LEFT.match(visual[-1]))
    has_left_start = unicodedata.bidirectional(visual[0]) == "L"
    if has_right_start != has_left_start:
        return has_right_start
    return is_mirrored or is_right_to_left(visual)


def _is_mark(glyph: Glyph) -> bool:
    return unicodedata.category(glyph.text[0]) in ("Mn", "Cf")


def in_visual_order(line: list[Glyph]) -> list[Glyph]:
    """Sort a line by position, with each vowel mark on its letter and a space in each gap."""
    if not any(RIGHT_TO_LEFT.match(glyph.text) and not _is_mark(glyph) for glyph in line):
        return line
    bases = sorted((glyph for glyph in line if not _is_mark(glyph)), key=lambda glyph: glyph.box.centre[0])
    for mark in filter(_is_mark, line):
        x = mark.box.centre[0]
        index = bisect_left(bases, x, key=lambda glyph: glyph.box.centre[0])
        near = bases[max(index - 1, 0) : index + 1]
        # A joiner or non-joiner stands between two letters, and follows the one on its right.
        is_joiner = unicodedata.category(mark.text[0]) == "Cf"
        base = near[-1] if is_joiner else min(near, key=lambda glyph: max(glyph.box.left - x, x - glyph.box.right))
        base.text += mark.text
    for before, glyph in pairwise(bases):
        glyph.space = Space.TYPED if before.gap_to(glyph) > WORD_GAP else Space.NONE
    bases[0].space = Space.TYPED
    return bases


def _phrases(line: list[Glyph]) -> list[list[Glyph]]:
    phrases = [line[:1]]
    for before, glyph in pairwise(line):
        # Cells with little padding stand closer than those without rules, and must not exchange their words.
        is_kept_together = bool(RIGHT_TO_LEFT.match(before.text)) and bool(RIGHT_TO_LEFT.match(glyph.text))
        if before.gap_to(glyph) > (CELL_GAP if is_kept_together else 0.6 * CELL_GAP):
            phrases.append([])
        phrases[-1].append(glyph)
    return phrases


def _with_spaces(phrase: list[Glyph]) -> list[Glyph]:
    """Return the glyphs with one more for each space, so that the spaces move with them."""
    items = phrase[:1]
    for before, glyph in pairwise(phrase):
        if glyph.space:
            gap = glyph.box._replace(left=min(before.box.right, glyph.box.left), right=glyph.box.left)
            items.append(replace(glyph, text=" ", box=gap))
        items.append(glyph)
    return items


def _class_of(glyph: Glyph) -> str:
    if glyph.text == "%":
        return "%"
    classes = {"L": "L", "R": "R", "AL": "A", "EN": "N", "AN": "N", "CS": ",", "ES": "-", "ET": "$"}
    return classes.get(unicodedata.bidirectional(glyph.text[0]), " ")


def _from_right(items: list[Glyph]) -> list[Glyph]:
    """Read from the right, but for numbers and Latin words."""
    classes = "".join(map(_class_of, items))
    # After Arabic letters, a hyphen parts two numbers: 10-20 stands as 20-10.
    number = _ARABIC_NUMBER if "A" in classes else _NUMBER
    result: list[Glyph] = []
    index = 0
    while index < len(items):
        latin = _LATIN.match(classes, index)
        end = match.end() if (match := latin or number.match(classes, index)) else index + 1
        if latin and end < len(items) and items[end].text in _BRACKETS:
            end += sum(item.text in _BRACKETS for item in items[index:end]) % 2
        if not match:
            items[index].text = MIRRORED.get(items[index].text, items[index].text)
        result += reversed(items[index:end])
        index = end
    return result[::-1]


def _from_left(items: list[Glyph]) -> list[Glyph]:
    for match in _RIGHT_TO_LEFT_RUN.finditer("".join(map(_class_of, items))):
        items[match.start() : match.end()] = _from_right(items[match.start() : match.end()])
    return items


def _turn_brackets(items: list[Glyph]) -> None:
    """Make each bracket open or close by where it stands. Some files hold the mirrored form, and some do not."""
    texts, depth = [" ", *(item.text for item in items), " "], 0
    for item, before, after in zip(items, texts, texts[2:], strict=False):
        if pair := _BRACKETS.get(item.text):
            starts_word, ends_word = before == " ", after in " .,:;!?،؛؟"
            opens = starts_word if starts_word != ends_word else not depth
            item.text, depth = pair[not opens], max(depth + (1 if opens else -1), 0)


def _set_in(items: list[Glyph], box: Rectangle) -> list[Glyph]:
    """Set the glyphs side by side across the box, without those for spaces."""
    scale = box.width / (sum(item.box.width for item in items) or 1)
    glyphs, x, space = [], box.left, Space.TYPED
    for item in items:
        left, x = x, x + scale * item.box.width
        if item.text != " ":
            item.box, item.space = item.box._replace(left=left, right=x), space
            glyphs.append(item)
        space = Space.TYPED if item.text == " " else Space.NONE
    return glyphs
