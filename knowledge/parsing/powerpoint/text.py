"""Reads the paragraphs of a text body, with the formatting that they inherit."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from knowledge.parsing.colours import UNKNOWN, Fill
from knowledge.parsing.elements import A, name_of
from knowledge.parsing.equations.omml import MATH, linear_text
from knowledge.parsing.markers import bullet, numeral
from knowledge.parsing.office.text import Format, Paragraph, Run
from knowledge.parsing.powerpoint.markup import all_of, attribute, first, number, points
from knowledge.parsing.powerpoint.theme import WHOLE, Theme, stated_fill

MIN_SHIFT = 10_000  # Thousandths of a per cent of the font's size.
_BULLETS = tuple(A + name for name in ("buNone", "buAutoNum", "buChar", "buBlip"))
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_ALIGNMENTS = {"ctr": 0.5, "r": 1.0}


@dataclass
class TextReader:
    theme: Theme
    link_of: Callable[[Any], str]
    own_styles: Sequence[Any] = ()  # List styles, from the nearest: those of the shape and its placeholders.
    default_styles: Sequence[Any] = ()  # Those of the master and the presentation.
    colour: Fill = None  # From the style of a shape or a table, which ranks between the two.
    scale: float = 1  # By which the text is shrunk to fit.
    _counters: dict[int, tuple[tuple[str, int], int]] = field(default_factory=dict)

    def paragraphs(self, body: Any) -> list[Paragraph]:
        elements = body.findall(f"{A}p")
        is_single = sum(any((text.text or "").strip() for text in each.iter("{*}t")) for each in elements) < 2
        return [self._paragraph(element, is_single) for element in elements]

    def _paragraph(self, element: Any, is_single: bool) -> Paragraph:
        direct = element.findall(f"{A}pPr")
        level = min(max(int(number(attribute(direct, "lvl"))), 0), 8)
        own = direct + all_of(self.own_styles, f"{A}lvl{level + 1}pPr")
        defaults = all_of(self.default_styles, f"{A}lvl{level + 1}pPr")
        chain = own + defaults
        runs = list(self._runs(element, all_of(own, f"{A}defRPr"), all_of(defaults, f"{A}defRPr")))
        paragraph = Paragraph(runs, alignment=_ALIGNMENTS.get(attribute(chain, "algn"), 0))
        paragraph.indent = points(attribute(chain, "marL"))
        size = max((run.format.size for run in runs), default=18)
        paragraph.space_before = _spacing(first(chain, f"{A}spcBef"), size)
        paragraph.line_spacing = _spacing(first(chain, f"{A}lnSpc"), size) / size if size else 1
        paragraph.line_spacing = paragraph.line_spacing or 1
        if any(run.text.strip() for run in runs):
            paragraph.marker = self._marker(chain, level, is_single, direct)
            paragraph.level = level if paragraph.marker else 0
        return paragraph

    def _marker(self, chain: list[Any], level: int, is_single: bool, direct: list[Any]) -> str:
        stated = next((child for each in chain for child in each if child.tag in _BULLETS), None)
        previous = self._counters.get(level)
        self._counters = {depth: counter for depth, counter in self._counters.items() if depth < level}
        if stated is None or name_of(stated) == "buNone":
            return ""
        if name_of(stated) == "buAutoNum":
            scheme, start = stated.get("type", ""), int(number(stated.get("startAt"), 1))
            count = previous[1] + 1 if previous and previous[0] == (scheme, start) else start
            self._counters[level] = (scheme, start), count
            ending = re.search(r"ParenBoth|ParenR|Plain|$", scheme)
            pattern = _PUNCTUATION.get(ending[0] if ending else "", "{}.")
            return pattern.format(numeral(count, _NUMERALS.get(scheme[:7], "1")))
        marker = bullet(stated.get("char", ""), attribute(all_of(chain, f"{A}buFont"), "typeface"))
        # A placeholder's one paragraph is no list, whatever bullet it inherits.
        return "" if is_single and marker == "-" and stated.getparent() not in direct else marker

    def _runs(self, paragraph: Any, own: list[Any], defaults: list[Any]) -> Iterator[Run]:
        for element in paragraph:
            name = name_of(element)
            if name == "AlternateContent" and len(element):
                yield from self._runs(element[0], own, defaults)
            elif name == "m":
                yield self._equation(element, own, defaults)
            elif name == "br":
                yield Run("\n", self._format(element.findall(f"{A}rPr") + own, defaults))
            elif name == "endParaRPr" and paragraph.find(f"{A}r") is None:
                yield Run("", self._format([element, *own], defaults))
            elif name == "r" or (name == "fld" and element.get("type") != "slidenum"):
                yield from self._text_runs(element.findtext(f"{A}t") or "", element.findall(f"{A}rPr") + own, defaults)

    def _equation(self, element: Any, own: list[Any], defaults: list[Any]) -> Run:
        """Return an equation as one run. If any of it is blacked out, hidden or struck out, so is the whole."""
        styles = [self._format([stated, *own], defaults) for stated in element.iterfind(f".//{MATH}r/{A}rPr")]
        styles.sort(key=lambda style: (not style.is_covered(None), not style.is_invisible, not style.is_struck))
        style = styles[0] if styles else self._format(own, defaults)
        return Run("".join(map(linear_text, element)), style._replace(font="", shift=0))

    def _text_runs(self, text: str, own: list[Any], defaults: list[Any]) -> Iterator[Run]:
        style = self._format(own, defaults)
        # Symbols are put in the private use area, and have a font of their own.
        for index, piece in enumerate(re.split("([\uf000-\uf0ff]+)", text)):
            if index % 2:
                font = attribute(all_of(own + defaults, f"{A}sym"), "typeface", style.font)
                yield Run(piece, style._replace(font=font))
            elif piece:
                yield Run(piece, style)

    def _format(self, own: list[Any], defaults: list[Any]) -> Format:
        chain = own + defaults
        fill = stated_fill(own if self.colour else chain)
        colour = self.colour if fill is None else self.theme.fill(fill)
        link = first(own, f"{A}hlinkClick")
        outline = stated_fill(all_of(chain, f"{A}ln"))
        has_effect = first(chain, f"{A}effectLst/*") is not None or (outline is not None and self.theme.fill(outline))
        marked = first(chain, f"{A}highlight")
        highlight = None if marked is None else self.theme.colour(marked)
        baseline = number(attribute(chain, "baseline"))
        return Format(
            font=self.theme.font(attribute(all_of(chain, f"{A}latin"), "typeface")),
            size=number(attribute(chain, "sz"), 1800) / 100 * self.scale,
            # A link takes its colour from the theme, and an outline or a shadow shows letters of any colour.
            colour=None if link is not None or has_effect else colour,
            highlight=highlight if highlight is not UNKNOWN else None,
            shading=UNKNOWN if highlight is UNKNOWN else None,
            shift=(baseline >= MIN_SHIFT) - (baseline <= -MIN_SHIFT),
            link="" if link is None else self.link_of(link),
            is_struck=attribute(chain, "strike", "noStrike") != "noStrike",
            is_hidden=fill is not None and colour is None and link is None and not has_effect,
        )


def _spacing(element: Any, size: float) -> float:
    """Return a spacing in points, or zero if there is none."""
    if element is None or not len(element):
        return 0
    value = number(element[0].get("val"))
    return value / 100 if name_of(element[0]) == "spcPts" else value / WHOLE * size
