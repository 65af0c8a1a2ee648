"""Counts the items of lists and the numbered headings."""

from collections.abc import Mapping
from typing import Any

from knowledge.parsing.elements import attributes, name_of
from knowledge.parsing.markers import bullet, numeral
from knowledge.parsing.opendocument.package import integer


class Numbering:
    def __init__(self) -> None:
        self.headings: dict[int, int] = {}
        self._by_identifier: dict[str, dict[int, int]] = {}
        self._by_style: dict[Any, dict[int, int]] = {}
        self._levels: dict[Any, dict[int, Any]] = {}

    def counts_for(self, stated: Mapping[str, str], style: Any) -> dict[int, int]:
        """Return the numbers that a list starts from: those of the list that it continues, if any."""
        counts = self._by_identifier.get(stated.get("continue-list") or stated.get("list-id", ""))
        if counts is None and stated.get("continue-numbering") == "true":
            counts = self._by_style.get(style)
        self._by_style[style] = counts = {} if counts is None else counts
        if identifier := stated.get("id") or stated.get("list-id"):
            self._by_identifier[identifier] = counts
        return counts

    def marker(self, style: Any, level: int, counts: dict[int, int], start: str | None = None) -> str:
        """Count an item, and return its bullet or number."""
        if style not in self._levels:
            self._levels[style] = {
                integer(attributes(each).get("level")): each for each in ([] if style is None else style)
            }
        levels = self._levels[style]
        stated = attributes(levels[level]) if level in levels else {}
        counts[level] = integer(start, counts[level] + 1 if level in counts else integer(stated.get("start-value")))
        for deeper in [each for each in counts if each > level]:
            del counts[deeper]
        if level not in levels:
            return "-"
        if name_of(levels[level]).endswith(("-bullet", "-image")):
            font = next(map(attributes, levels[level].iterfind("{*}text-properties")), {})
            return bullet(
                stated.get("bullet-char", ""), (font.get("font-name") or font.get("font-family", "")).strip("'")
            )
        if not stated.get("num-format"):
            return ""
        numbers = []
        for each in range(max(level - integer(stated.get("display-levels")), 0) + 1, level + 1):
            outer = attributes(levels[each]) if each in levels else {}
            if outer.get("num-format"):
                numbers.append(numeral(counts.setdefault(each, integer(outer.get("start-value"))), outer["num-format"]))
        return f"{stated.get('num-prefix', '')}{'.'.join(numbers)}{stated.get('num-suffix', '')}".strip()
