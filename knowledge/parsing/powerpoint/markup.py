"""The namespaces, units and relationships of PresentationML."""

from collections.abc import Iterable
from typing import Any

from pptx.oxml import parse_xml

from knowledge.parsing.elements import EMUS_PER_POINT

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
ON, OFF = ("1", "true"), ("0", "false")


def number(text: str | None, default: float = 0) -> float:
    """Return an integer, or a percentage in the thousandths that it is otherwise written in."""
    try:
        return default if not text else int(float(text[:-1]) * 1000) if text.endswith("%") else int(text[:15])
    except (ValueError, OverflowError):
        return default


def points(text: str | None, default: float = 0) -> float:
    return number(text, default * EMUS_PER_POINT) / EMUS_PER_POINT


def first(elements: Iterable[Any], path: str) -> Any:
    """Return what the first element to have this path has there, or None. Formatting is inherited so."""
    return next((found for each in elements if (found := each.find(path)) is not None), None)


def attribute(elements: Iterable[Any], name: str, default: str = "") -> str:
    return next((str(value) for each in elements if (value := each.get(name)) is not None), default)


def all_of(elements: Iterable[Any], path: str) -> list[Any]:
    return [found for each in elements if (found := each.find(path)) is not None]


def related(part: Any, identifier: str | None) -> Any:
    """Return a part of the package, or None if it is missing or elsewhere."""
    link = part.rels.get(identifier)
    return None if link is None or link.is_external else link.target_part


def of_kind(part: Any, kind: str) -> Any:
    links = [] if part is None else part.rels.values()
    return next(
        (each.target_part for each in links if each.reltype.endswith(f"/{kind}") and not each.is_external), None
    )


def address(part: Any, identifier: str | None) -> str:
    link = part.rels.get(identifier)
    return str(link.target_ref) if link is not None and link.is_external else ""


def root_of(part: Any) -> Any:
    if part is None:
        return parse_xml("<missing/>")
    return part._element if hasattr(part, "_element") else parse_xml(part.blob)
