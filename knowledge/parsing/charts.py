"""Reads the charts of Word and PowerPoint files from the values that they cache."""

from contextlib import suppress
from typing import Any

from lxml import etree

from knowledge.parsing.elements import A
from knowledge.parsing.sheets import as_displayed
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind

MAX_LEVELS = 8  # Of categories within each other.
_Column = tuple[str, dict[int, str]]
_NAMESPACES = {"a": A.strip("{}"), "c": "http://schemas.openxmlformats.org/drawingml/2006/chart"}


def chart_blocks(chart_space_xml: bytes) -> list[Block]:
    """Return the titles of a chart and its axes, and its data as a table."""
    chart = etree.fromstring(chart_space_xml, etree.XMLParser(resolve_entities=False))
    titles = [_title(title) for title in _select(chart, "c:chart/c:title | c:chart/c:plotArea/*/c:title")]
    tables: list[list[_Column]] = []
    for series in _select(chart, ".//c:ser"):
        categories = _points(series, "c:cat | c:xVal")
        if not tables or (categories and categories != tables[-1][0][1]):  # In a scatter chart, each has its own.
            tables.append([("Category", categories)])
        tables[-1].append(("".join(_select(series, "c:tx//c:v/text()")), _points(series, "c:val | c:yVal")))
    blocks = [Block(Kind.PARAGRAPH, title) for title in titles if title.strip()]
    for columns in tables:
        indices = sorted({index for _, points in columns for index in points})
        rows = [[points.get(index, "") for _, points in columns] for index in indices]
        blocks += table_blocks([[name for name, _ in columns], *rows] if rows else [])
    return blocks


def _title(title: Any) -> str:
    lines = ("".join(_select(line, ".//a:t/text()")) for line in _select(title, "c:tx//a:p"))
    return " ".join([*lines, *_select(title, "c:tx//c:v/text()")])


def _points(series: Any, data: str) -> dict[int, str]:
    """Return the values by their index. A category is named with the groups that it is in, such as "2025 Q1"."""
    number_format = "".join(_select(series, f"({data})//c:formatCode/text()"))
    levels = _select(series, f"({data})/descendant-or-self::*[c:pt]")
    points, *groups = [_level(level, number_format) for level in levels[:MAX_LEVELS]] or [{}]
    for group in groups:
        name = ""
        for index in sorted(points):
            name = group.get(index, name)
            points[index] = f"{name} {points[index]}".strip()
    return points


def _level(level: Any, number_format: str) -> dict[int, str]:
    points = {}
    for point in level.iterfind("{*}pt"):
        text, stated = point.findtext("{*}v") or "", point.get("formatCode") or number_format
        with suppress(ValueError):
            text = as_displayed(float(text), stated) if stated else text
        points[int(point.get("idx", 0))] = text
    return points


def _select(element: Any, path: str) -> Any:
    return element.xpath(path, namespaces=_NAMESPACES)
