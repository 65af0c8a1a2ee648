"""The pages of a text document: their colour, width, headers and footers."""

from collections.abc import Iterator, Sequence
from typing import Any

from knowledge.parsing.colours import UNKNOWN, WHITE, Fill
from knowledge.parsing.elements import attributes, name_of, points
from knowledge.parsing.office.shapes import MIN_BACKDROP_WIDTH
from knowledge.parsing.office.text import Format
from knowledge.parsing.opendocument.scope import Scope
from knowledge.parsing.opendocument.shapes import SHAPES, fill_of
from knowledge.parsing.opendocument.styles import Styles


def page_scope(body: Any, masters: Sequence[Any], styles: Styles, master_styles: Styles) -> Scope:
    """Return the scope of the body. Where a shape may lie behind text, the background is not known."""
    fills = {
        master_styles.of(master, "drawing-page").fill or master_styles.layout_of(master).fill or WHITE
        for master in masters
    }
    page: Fill = UNKNOWN if len(fills) > 1 else next(iter(fills), WHITE)
    floating = [*_floating(body, styles), *(each for master in masters for each in _floating(master, master_styles))]
    return Scope(
        styles.format(Format(), styles.get("paragraph", "")),
        background=UNKNOWN if any(is_backdrop for is_backdrop in floating) else page,
        page=page,
        behind_shapes=UNKNOWN if floating else page,
    )


def margin_scope(body: Scope, masters: Sequence[Any], styles: Styles) -> Scope:
    is_painted = any(styles.layout_of(master).has_painted_margin for master in masters)
    return body._replace(is_margin=True, background=UNKNOWN if is_painted else body.behind_shapes)


def text_width(masters: Sequence[Any], styles: Styles) -> float:
    layout = styles.layout_of(masters[0]).other if masters else {}
    return points(layout.get("page-width")) - points(layout.get("margin-left")) - points(layout.get("margin-right"))


def margins_of(masters: Sequence[Any], kind: str) -> list[Any]:
    """Return the headers or the footers that are switched on."""
    margins = (child for master in masters for child in master if name_of(child).startswith(kind))
    return [margin for margin in margins if attributes(margin).get("display") != "false"]


def _floating(root: Any, styles: Styles) -> Iterator[bool]:
    """Yield for each floating picture or filled shape whether body text may run over it."""
    for shape in root.iter(*(f"{{*}}{name}" for name in SHAPES)):
        stated, style = attributes(shape), styles.of_shape(shape)
        if stated.get("anchor-type") != "as-char" and fill_of(shape, style):
            is_behind = (
                style.other.get("wrap", "run-through") == "run-through"
                and style.other.get("run-through") != "foreground"
            )
            yield is_behind and points(stated.get("width")) >= MIN_BACKDROP_WIDTH
