"""Reads the charts of Word and PowerPoint files from the values that they cache."""

from contextlib import suppress
from typing import Any

from lxml import etree

from knowledge.parsing.sheets import as_displayed
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind

_NAMESPACES = {
    "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
    "c": "http://schemas.openxmlformats.org/drawingml/2006/chart",
}


def chart_blocks(chart_space_xml: bytes) -> list[Block]:
    """Return a chart's title, and its data as a table."""
    chart = etree.fromstring(chart_space_xml, etree.XMLParser(resolve_entities=False))
    title = "".join(_select(chart, "c:chart/c:title//a:t/text()"))
    columns: list[tuple[str, dict[str, str]]] = []
    for series in _select(chart, ".//c:ser"):
        if not columns:
            columns.append(("Category", _points(series, "c:cat | c:xVal")))
        columns.append(("".join(_select(series, "c:tx//c:v/text()")), _points(series, "c:val | c:yVal")))
    indices = sorted({index for _, points in columns for index in points}, key=int)
    rows = [[points.get(index, "") for _, points in columns] for index in indices]
    table = table_blocks([[name for name, _ in columns], *rows] if rows else [])
    return [Block(Kind.PARAGRAPH, title), *table] if title.strip() else table


def _points(series: Any, data: str) -> dict[str, str]:
    number_format = "".join(_select(series, f"({data})//c:formatCode/text()"))
    points: dict[str, str] = {}
    for point in _select(series, f"({data})//c:pt"):
        text = point.findtext("{*}v") or ""
        with suppress(ValueError):
            text = as_displayed(float(text), number_format) if number_format else text
        points.setdefault(point.get("idx"), text)
    return points


def _select(element: Any, path: str) -> Any:
    return element.xpath(path, namespaces=_NAMESPACES)
