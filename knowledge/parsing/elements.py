"""The names, lengths and depth of elements, as the readers of XML formats need them."""

import re
from typing import Any

from django.utils.translation import gettext

from knowledge.parsing.reading import Unreadable

MAX_DEPTH = 200
EMUS_PER_POINT, TWIPS_PER_POINT = 12700, 20
# The namespaces that all of Office Open XML uses.
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
FILLS = tuple(A + name for name in ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill"))

_LENGTH = re.compile(r"\s*(-?\d{0,12}\.?\d{1,20})\s*(pt|in|cm|mm|pc|pi|px|)\s*")
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12, "pi": 12, "px": 0.75}


def name_of(element: Any) -> str:
    """Return an element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def attributes(element: Any) -> dict[str, str]:
    """Return the attributes without their namespaces, which differ between versions and their extensions."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def points(length: str | None, units_per_point: float = 1) -> float:
    """Return a length in points, or zero. It has a unit, or is a bare number of such units as twips."""
    match = _LENGTH.fullmatch(length or "")
    return float(match[1]) * _POINTS.get(match[2], 1 / units_per_point) if match else 0


def too_deep(limit: int = MAX_DEPTH) -> Unreadable:
    message = gettext("The file's content is nested more than {limit} deep; save it as PDF.")
    return Unreadable(message.format(limit=limit))
