"""Works out what lies behind and in front of the shapes on a slide."""

from collections.abc import Sequence
from dataclasses import replace

from knowledge.parsing.colours import UNKNOWN, Fill, are_alike, is_black
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.pictures import Shares
from knowledge.parsing.office.shapes import Shape, Slide, TextFrame
from knowledge.parsing.office.text import Paragraph
from knowledge.parsing.office.word_areas import MIN_BAR_HEIGHT, under_bars, under_black, word_areas

MAX_FILLED_SHAPES = 1000  # On one slide. Each may be compared with every other.


class Stack:
    def __init__(self, slide: Slide) -> None:
        self._slide = slide
        self._depths = {shape: depth for depth, shape in enumerate([*slide.master_shapes, *slide.shapes])}
        filled = [(shape, shape.area) for shape in self._depths if shape.fill and shape.area and not shape.is_hidden]
        self.is_too_deep = len(filled) > MAX_FILLED_SHAPES
        self._filled = [] if self.is_too_deep else filled
        # An animated shape is not there throughout the show.
        self._opaque = [
            (shape, area)
            for shape, area in self._filled
            if shape.is_rectangle and shape.is_upright and shape.fill is not UNKNOWN and not shape.is_animated
        ]
        self._has_bars = any(is_black(shape.fill) for shape, _ in self._opaque)

    def is_outside(self, shape: Shape) -> bool:
        page = self._slide.area
        if not (page and shape.area) or shape.is_animated or page.overlaps(shape.area) or page.contains(shape.area, 0):
            return False
        return not page.overlaps(_extent(shape.text, shape.area))

    def is_behind_another(self, shape: Shape) -> bool:
        """Return whether a shape of any colour but black hides all of this one."""
        covers = [area for other, area in self._over(shape, shape.area) if not is_black(other.fill)]
        if not (covers and shape.area):
            return False
        extent = _extent(shape.text, shape.area) if shape.is_upright and shape.text.paragraphs else shape.area
        return any(cover.contains(extent, 0) and cover.contains(shape.area) for cover in covers)

    def is_blacked_out(self, shape: Shape) -> bool:
        return any(shape.area and bar.contains(shape.area) for bar in self._bars(shape, shape.area))

    def background(self, shape: Shape, frame: TextFrame) -> Fill:
        """Return what lies behind all of a frame's text."""
        if frame.fill or not frame.area or self.is_too_deep:
            return frame.fill or UNKNOWN
        behind = self._behind(shape, frame.area)
        colours = {run.format.colour for paragraph in frame.paragraphs for run in paragraph.runs}
        if shape.is_upright and (is_black(behind) or any(are_alike(colour, behind) for colour in colours)):
            overflowing = self._behind(shape, _extent(frame, frame.area))
            return behind if are_alike(behind, overflowing) else UNKNOWN
        return behind

    def paragraphs(self, shape: Shape, frame: TextFrame) -> list[Paragraph]:
        """Return a frame's paragraphs, with the words that black shapes cover marked as such."""
        if not (self._has_bars and frame.paragraphs and frame.area):
            return frame.paragraphs
        extent = _extent(frame, frame.area) if shape.is_upright else frame.area
        bars = self._bars(shape, Area.around([frame.area, extent]))
        fits = max(extent.width - frame.area.width * 1.5, extent.height - frame.area.height * 2) <= 0  # Or nearly.
        if fits and any(bar.contains(frame.area) for bar in bars):
            return [replace(each, runs=list(map(under_black, each.runs))) for each in frame.paragraphs]
        return under_bars(frame, frame.area, bars) if bars and shape.is_upright else frame.paragraphs

    def bars_on_picture(self, shape: Shape) -> list[Shares]:
        area = shape.area
        if not (area and area.width > 0 and area.height > 0):
            return []
        return [
            (
                (bar.left - area.left) / area.width,
                (bar.top - area.top) / area.height,
                (bar.right - area.left) / area.width,
                (bar.bottom - area.top) / area.height,
            )
            if shape.is_upright
            else (0, 0, 1, 1)
            for bar in self._bars(shape, area)
        ]

    def _bars(self, shape: Shape, area: Area | None) -> list[Area]:
        return [
            bar
            for other, bar in self._over(shape, area)
            if is_black(other.fill) and min(bar.width, bar.height) >= MIN_BAR_HEIGHT
        ]

    def _over(self, shape: Shape, area: Area | None) -> Sequence[tuple[Shape, Area]]:
        if area is None or shape.is_animated:
            return []
        depth = self._depths[shape]
        return [(other, cover) for other, cover in self._opaque if self._depths[other] > depth and cover.overlaps(area)]

    def _behind(self, shape: Shape, area: Area) -> Fill:
        seen: list[Fill] = []
        depth = self._depths[shape]
        for other, filled in reversed(self._filled):
            # A table lies behind other shapes, but only its cells' own fills lie behind its text.
            if self._depths[other] <= depth - bool(shape.rows) and filled.overlaps(area):
                seen.append(other.fill)
                if other.is_rectangle and (other is shape or other.is_upright) and filled.contains(area):
                    break
        else:
            seen.append(self._slide.background)
        return seen[0] if all(are_alike(seen[0], fill) for fill in seen) else UNKNOWN


def _extent(frame: TextFrame, area: Area) -> Area:
    """Return the area that the text takes up, which may reach beyond its frame."""
    words = [word.area for words in word_areas(frame, area) for word in words if word.run.text.strip()]
    return Area.around(words) if words else area
