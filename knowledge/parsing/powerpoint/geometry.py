"""Places shapes on the slide, through the groups that they are in."""

import math
from dataclasses import dataclass, replace
from typing import Any

from knowledge.parsing.colours import Fill
from knowledge.parsing.elements import A
from knowledge.parsing.office.areas import Area
from knowledge.parsing.powerpoint.markup import ON, number, points

FULL_TURN = 360 * 60_000


@dataclass(frozen=True)
class Group:
    """What shapes take from the groups that they are in."""

    transforms: tuple[Any, ...] = ()  # From the innermost.
    areas: tuple[Area, ...] = ()
    fill: Fill = None
    is_hidden: bool = False
    is_animated: bool = False

    def within(self, transform: Any) -> "Group":
        area = self.place(transform)
        return replace(self, transforms=(transform, *self.transforms), areas=(*self.areas, area)) if area else self

    def place(self, transform: Any) -> Area | None:
        """Return the bounds on the slide of a member with this `a:xfrm`."""
        area = None if transform is None else _stated(transform, "off", "ext")
        if area is None:
            return None
        area = _turned(area, transform, area)
        for group in self.transforms:
            outer, inner = _stated(group, "off", "ext"), _stated(group, "chOff", "chExt")
            if outer and inner:
                left, right = _scaled(area[::2], inner[::2], outer[::2], group.get("flipH") in ON)
                top, bottom = _scaled(area[1::2], inner[1::2], outer[1::2], group.get("flipV") in ON)
                area = _turned(Area(left, top, right, bottom), group, outer)
        return area

    def is_upright(self, transform: Any) -> bool:
        return not any(
            number(each.get("rot")) % FULL_TURN or each.get("flipH") in ON or each.get("flipV") in ON
            for each in (transform, *self.transforms)
            if each is not None
        )


def _stated(transform: Any, offset_name: str, extent_name: str) -> Area | None:
    offset, extent = transform.find(A + offset_name), transform.find(A + extent_name)
    if offset is None or extent is None:
        return None
    left, top = points(offset.get("x")), points(offset.get("y"))
    return Area(left, top, left + max(points(extent.get("cx")), 0), top + max(points(extent.get("cy")), 0))


def _turned(area: Area, transform: Any, pivot: Area) -> Area:
    turns = number(transform.get("rot")) / FULL_TURN
    centre = (pivot.left + pivot.right) / 2, (pivot.top + pivot.bottom) / 2
    return area.rotated(turns * math.tau, *centre) if turns else area


def _scaled(
    edges: tuple[float, ...], inner: tuple[float, ...], outer: tuple[float, ...], is_flipped: bool
) -> list[float]:
    scale = (outer[1] - outer[0]) / (inner[1] - inner[0]) if inner[1] > inner[0] else 1
    offsets = [(edge - inner[0]) * scale for edge in edges]
    return sorted(outer[1] - offset if is_flipped else outer[0] + offset for offset in offsets)
