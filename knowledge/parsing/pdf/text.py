"""Makes an upright page of words from the glyphs that its readers see."""

from collections import Counter
from itertools import groupby
from typing import Any

import pypdfium2 as pdfium

from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.pages.lines import RIGHT_TO_LEFT
from knowledge.parsing.pages.page import Page, union
from knowledge.parsing.pdf.annotations import Annotations
from knowledge.parsing.pdf.bidi import clustered, in_logical_order, in_visual_order, is_right_to_left
from knowledge.parsing.pdf.cell_edges import Edges, edges_between_fills
from knowledge.parsing.pdf.formatting import GlyphIndex, bars_near_text, struck_by, with_scripts
from knowledge.parsing.pdf.glyphs import Glyph, without
from knowledge.parsing.pdf.objects import Contents
from knowledge.parsing.pdf.pixels import Rendering, switched_off
from knowledge.parsing.pdf.spacing import mend_spaces
from knowledge.parsing.pdf.symbols import TICKS
from knowledge.parsing.pdf.words import lines_of, with_turned_phrases, words_of
from knowledge.parsing.reading import Context


def upright_page(number: int, glyphs: list[Glyph], contents: Contents, rotation: int) -> Page:
    """Return a page without words that is turned as most of its text runs, and turn the glyphs with it."""
    sample = [glyph for glyph in glyphs[::7] if not glyph.unseen]
    angles = Counter(round(-glyph.source.angle / 90) % 4 for glyph in sample)
    turns = angles.most_common(1)[0][0] if angles else -rotation // 90 % 4
    for glyph in glyphs if turns else ():
        glyph.box = glyph.box.turned(turns)
    rules, edges = [rule.turned(turns) for rule in contents.rules], edges_between_fills(contents.shapes, turns)
    return Page(number, contents.frame.turned(turns), turns, rules=rules, cell_edges=edges)


def as_they_stand(glyphs: list[Glyph], layer: Any, contents: Contents, turns: int) -> list[Glyph]:
    """Return the glyphs with each upright line that has right-to-left letters sorted from left to right."""
    if not RIGHT_TO_LEFT.search("".join([glyph.text for glyph in glyphs])):
        return glyphs
    result: list[Glyph] = []
    for angle, members in groupby(clustered(glyphs, layer, contents, turns), key=lambda glyph: glyph.source.angle):
        part = list(members)
        is_turned = (angle + 90 * turns) % 360
        result += part if is_turned else [glyph for line in lines_of(part) for glyph in in_visual_order(line)]
    return result


def apply_markup(
    source: pdfium.PdfPage,
    page: Page,
    glyphs: list[Glyph],
    contents: Contents,
    annotations: Annotations,
    context: Context,
) -> list[Glyph]:
    """Give the glyphs their links, and return those that are not struck through."""
    turns = page.turns
    baselines = {(text.baseline(turns), text.size) for text in contents.texts.values()} if contents.bars else set()
    bars = bars_near_text([bar.turned(turns) for bar in contents.bars], baselines)
    boxes = [glyph for glyph in glyphs if glyph.text in (UNTICKED, "□")]
    if not (bars or boxes or annotations.links or annotations.strikes):
        return glyphs
    index = GlyphIndex(glyphs)
    for area, target in annotations.links:
        for glyph in index.within(area.turned(turns)):
            glyph.link = target
    dropped = {glyph for area in annotations.strikes for glyph in index.within(area.turned(turns))}
    strikes = {bar: crossed for bar in bars if (crossed := struck_by(bar, index, turns))}
    if strikes:  # A line that is clipped or painted over strikes nothing.
        with switched_off(contents.texts.values()):
            shown = Rendering(source, union(strikes).turned(-turns), 2, is_grey=True)
        dropped.update(
            glyph for bar in strikes if not shown.is_blank(bar.grown(1.5).turned(-turns)) for glyph in strikes[bar]
        )
    page.rules = [rule for rule in page.rules if rule not in strikes]
    context.has_struck_text |= any(glyph.text.isalnum() for glyph in dropped)
    for box in boxes:  # A tick may be typed over an empty box.
        if ticks := [glyph for glyph in index.within(box.box) if glyph.text in TICKS]:
            box.text = TICKED
            dropped.update(ticks)
    return without(glyphs, dropped.__contains__) if dropped else glyphs


def with_words(page: Page, glyphs: list[Glyph]) -> Page:
    """Return the page with its runs of words, each in reading order."""
    glyphs = with_turned_phrases(glyphs, page.turns)
    text = "".join([glyph.text for glyph in glyphs])
    is_mirrored = is_right_to_left(text)
    lines = lines_of(glyphs)
    if not is_mirrored:
        mend_spaces(lines)
    if RIGHT_TO_LEFT.search(text):
        lines = [in_logical_order(line, is_mirrored) for line in lines]
    page = page.mirrored() if is_mirrored else page
    edges, rules = Edges(page.cell_edges), Edges(page.rules)
    page.runs = [words_of(with_scripts(line, page.turns), edges, rules) for line in lines]
    return page.mirrored() if is_mirrored else page
