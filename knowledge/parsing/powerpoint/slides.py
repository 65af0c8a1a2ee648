"""Gathers a slide with its layout, its master and its notes."""

from collections.abc import Sequence
from typing import Any

from knowledge.parsing.elements import A, R
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.shapes import Shape, Slide
from knowledge.parsing.office.text import Paragraph
from knowledge.parsing.powerpoint.markup import OFF, P, address, first, of_kind, points, related, root_of
from knowledge.parsing.powerpoint.shapes import ShapeReader, picture_of
from knowledge.parsing.powerpoint.text import TextReader
from knowledge.parsing.powerpoint.theme import Theme


class Deck:
    def __init__(self, presentation: Any, slides: Sequence[Any]) -> None:
        self._root = root_of(presentation)
        self._names = {part: f"slide-{number}" for number, part in enumerate(slides, 1)}
        self._table_styles = root_of(of_kind(presentation, "tableStyles"))
        self._themes: dict[Any, Any] = {}
        self._master_shapes: dict[tuple[Any, ...], list[Shape]] = {}
        size = self._root.find(f"{P}sldSz")
        self._area = None if size is None else Area(0, 0, points(size.get("cx")), points(size.get("cy")))

    def slide(self, part: Any) -> Slide:
        layout = of_kind(part, "slideLayout")
        parts = [part, layout, of_kind(layout, "slideMaster")]
        pages = [root_of(each) for each in parts]
        theme = self._theme(parts[-1], pages)
        slide = Slide(self._reader(part, pages, theme).shapes(), self._area, theme.background(pages))
        for inherited, page, heir in zip(parts[1:], pages[1:], pages, strict=False):
            if inherited is None or heir.get("showMasterSp") in OFF:
                break
            key = (inherited, *theme.colour_map.items())
            if key not in self._master_shapes:
                self._master_shapes[key] = self._reader(inherited, [page, pages[-1]], theme).shapes(is_master=True)
            slide.master_shapes[:0] = self._master_shapes[key]
        backdrop = pages[0].find(f"{P}cSld/{P}bg/{P}bgPr/{A}blipFill")
        if backdrop is not None and not any(shape.has_words or shape.picture for shape in slide.shapes):
            slide.shapes.insert(0, Shape(self._area, picture=picture_of(part, backdrop)))  # As exporters save slides.
        slide.notes, slide.name = self._notes(of_kind(part, "notesSlide"), theme), self._names[part]
        slide.is_hidden = pages[0].get("show") in OFF
        return slide

    def _theme(self, master: Any, pages: Sequence[Any]) -> Theme:
        if master not in self._themes:
            self._themes[master] = root_of(of_kind(master, "theme"))
        colour_map = first(pages, f"{P}clrMapOvr/{A}overrideClrMapping")
        colour_map = pages[-1].find(f"{P}clrMap") if colour_map is None else colour_map
        return Theme(self._themes[master], {} if colour_map is None else dict(colour_map.attrib))

    def _reader(self, part: Any, pages: Sequence[Any], theme: Theme) -> ShapeReader:
        defaults = self._root.findall(f"{P}defaultTextStyle")
        return ShapeReader(part, pages, theme, defaults, self._table_styles, lambda link: self._link(part, link))

    def _link(self, part: Any, link: Any) -> str:
        name = self._names.get(related(part, link.get(f"{R}id")))
        return f"#{name}" if name else address(part, link.get(f"{R}id"))

    def _notes(self, part: Any, theme: Theme) -> list[Paragraph]:
        if part is None:
            return []
        bodies = [
            shape.find(f"{P}txBody")
            for shape in root_of(part).iter(f"{P}sp")
            if all(each.get("type", "body") == "body" for each in shape.iterfind(f"*/{P}nvPr/{P}ph"))
        ]
        reader = TextReader(theme, lambda link: self._link(part, link))
        return [paragraph for body in bodies if body is not None for paragraph in reader.paragraphs(body)]
