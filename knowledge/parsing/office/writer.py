"""Makes blocks of formatted paragraphs, with only what their readers see."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from knowledge.parsing.colours import Fill
from knowledge.parsing.inline import REDACTED, InlineText, from_symbol_font, has_words, subscript, superscript
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.margins import watermark_property
from knowledge.parsing.office.omissions import Hidden, Omissions
from knowledge.parsing.office.paragraphs import TYPEWRITTEN_SHARE, is_numbered_bookmark, is_warning, merged, typed_item
from knowledge.parsing.office.pictures import PictureReader
from knowledge.parsing.office.text import Format, Paragraph, Run
from knowledge.parsing.office.word_areas import MAX_BAR_HEIGHT, MIN_BAR_HEIGHT, under_own_bars
from knowledge.parsing.reading import Context, Reading
from knowledge.text.blocks import Block, Kind, Mark, MarkKind


class Writer:
    def __init__(self, context: Context, noun: str = "page") -> None:
        self.context = context
        self.omissions = Omissions(context, noun)
        self.pictures = PictureReader(self.omissions)
        self.text_width = 482.0  # Points, between the margins of a text document's page.
        self.watermarks: dict[str, None] = {}
        self._letters = self._code_letters = 0

    def blocks(self, paragraph: Paragraph, background: Fill) -> list[Block]:
        """Return the paragraph's block, if it shows anything, and those attached to it."""
        runs = self._shown(self._under_bars(paragraph) if paragraph.bars else paragraph.runs, background)
        letters = code_letters = 0
        for run in runs:
            count = len(run.text.strip())
            letters += count
            code_letters += count * run.format.is_code
        if not letters:  # An empty line may be part of a listing.
            kind = Kind.CODE if any(run.format.is_code for run in runs) else Kind.PARAGRAPH
            anchors = [Mark(MarkKind.ANCHOR, 0, 0, run.anchor) for run in runs if run.anchor]
            has_meaning = kind == Kind.CODE or bool(anchors)
            return [Block(kind, level=paragraph.level, marks=anchors)] * has_meaning + paragraph.attached
        is_code = code_letters == letters
        if paragraph.heading is None:
            self._letters += letters
            self._code_letters += code_letters
        marker = "" if paragraph.heading is not None and paragraph.marker == "-" else paragraph.marker
        is_listing = is_code and paragraph.heading is None and not marker
        inline = InlineText()
        inline.add(marker and f"{marker} ")
        for run in runs:
            if run.anchor:
                inline.add_anchor(run.anchor)
            inline.add(run.text, run.format.link, bool(code_letters) and not is_listing and run.format.is_code)
        kind, level = Kind.PARAGRAPH, paragraph.level
        if paragraph.heading is not None:
            kind, level = Kind.HEADING, paragraph.heading
        elif marker or is_code:
            kind = Kind.ITEM if marker else Kind.CODE
        elif item := typed_item(inline):
            kind, inline = Kind.ITEM, item
        elif is_warning(inline.text, [paragraph.style_name]):
            kind = Kind.WARNING
        return [Block(kind, inline.text, level, marks=inline.marks), *paragraph.attached]

    def shown_text(self, run: Run, background: Fill) -> str:
        """Return what is seen of a run that is no part of a paragraph, such as one within an equation."""
        return "".join(each.text for each in self._shown([run], background))

    def add_bar(self, paragraph: Paragraph, area: Area, is_placed_from_it: bool) -> None:
        """Take an empty black shape that is drawn in front of a document's text, and anchored to this paragraph."""
        if min(area.width, area.height) < MIN_BAR_HEIGHT:
            return
        if is_placed_from_it and area.height <= MAX_BAR_HEIGHT:
            paragraph.bars.append(area)
        else:
            self.omissions.warn_of_black_shape()

    def finish(self, blocks: Sequence[Block]) -> Reading:
        is_typewritten = self._code_letters >= TYPEWRITTEN_SHARE * self._letters > 0
        pages = groupby(map(_as_prose, blocks) if is_typewritten else blocks, attrgetter("page"))
        finished = [block for _, page in pages for block in merged(list(page))]
        title = next((block.text.strip() for block in finished if block.kind == Kind.HEADING and not block.level), "")
        warnings = [*self.omissions.report(), *self.pictures.warnings()]
        return Reading(finished, title, warnings, watermark_property(self.watermarks))

    def _under_bars(self, paragraph: Paragraph) -> list[Run]:
        runs = under_own_bars(paragraph, self.text_width)
        if not any(run.format.is_under_black for run in runs):
            self.omissions.warn_of_black_shape()
        return runs

    def _shown(self, runs: Iterable[Run], background: Fill) -> list[Run]:
        """Return the runs as they read, without those that are struck out or cannot be seen."""
        shown: list[Run] = []
        unseen: list[Format] = []
        for (style, anchor), group in groupby(runs, attrgetter("format", "anchor")):
            text = "".join([run.text for run in group])
            if anchor:
                shown.append(Run("", anchor=anchor))
            if not text.strip() or _is_ordinary(style, background):
                shown.append(Run(text, style))
            elif style.is_covered(background):
                self.omissions.note_covered()
                _add_redaction(shown, text)
                unseen.append(style)
            elif (is_hidden := self._leaves_out(text, style, background)) or style.is_struck:
                self.context.has_struck_text |= not is_hidden
                shown.append(Run(" " * any(map(str.isspace, text))))
                unseen += [style] * (is_hidden and has_words(text))
            else:
                shown.append(Run(from_symbol_font(text, style.font), style))
        shown = _without_traces(shown, {style.link for style in unseen}) if unseen else shown
        return _with_scripts(shown) if any(run.format.shift for run in shown) else shown

    def _leaves_out(self, text: str, style: Format, background: Fill) -> bool:
        if style.is_invisible and self.omissions.leaves_out(Hidden.TEXT, has_words(text)):
            return True
        return style.blends_into(background) and self.omissions.leaves_out(Hidden.COLOUR, has_words(text))


@lru_cache(maxsize=1024)
def _is_ordinary(style: Format, background: Fill) -> bool:
    """Return whether text in this formatting reads as it is written. Nearly all text does."""
    is_unseen = style.is_invisible or style.is_covered(background) or style.blends_into(background)
    return not (is_unseen or style.is_struck) and from_symbol_font("a", style.font) == "a"


def _add_redaction(shown: list[Run], covered: str) -> None:
    """Stand in for covered text, once for neighbouring runs."""
    gap = next((count for count, run in enumerate(reversed(shown)) if run.text.strip()), None)
    if gap is not None and shown[-1 - gap].text == REDACTED:
        del shown[len(shown) - gap :]
    else:
        shown += [Run(" " * covered[0].isspace()), Run(REDACTED)]
    shown.append(Run(" " * covered[-1].isspace()))


def _without_traces(runs: list[Run], links: set[str]) -> list[Run]:
    """Take out the links of words that cannot be seen, and the paragraph's bookmarks. Both may repeat those words."""
    return [
        Run(text, style._replace(link="") if style.link in links else style, anchor * is_numbered_bookmark(anchor))
        for text, style, anchor in runs
    ]


def _with_scripts(runs: list[Run]) -> list[Run]:
    written: list[Run] = []
    for shift, group in groupby(runs, lambda run: run.format.shift):
        shifted = list(group)
        text = "".join(run.text for run in shifted)
        is_whole = len(shifted) == len(runs)  # Then nothing is raised above anything else.
        if shift and not is_whole:
            shifted = [Run(superscript(text) if shift > 0 else subscript(text), shifted[0].format)]
        written += shifted
    return written


def _as_prose(block: Block) -> Block:
    kind = Kind.PARAGRAPH if block.kind == Kind.CODE else block.kind
    cells = [replace(cell, marks=[each for each in cell.marks if each.kind != MarkKind.CODE]) for cell in block.cells]
    return replace(block, kind=kind, cells=cells, marks=[each for each in block.marks if each.kind != MarkKind.CODE])
