"""Parses style sheets, for the few properties that decide how text is seen on a desktop screen."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2

Declarations = tuple[tuple[str, str, bool], ...]  # Name, value, and whether it is important.

SCREEN_WIDTH = 1280
_PROPERTIES = re.compile(
    r"display|(?:content-)?visibility|opacity|font(?:-size|-family)?|color(?:-scheme)?|background(?:-color|-image)?|position"
    r"|left|right|top|margin-(?:left|top)|text-(?:indent|shadow|decoration(?:-line)?)|clip(?:-path)?|overflow(?:-y)?"
    r"|(?:max-)?(?:height|width)|padding(?:-top|-bottom|-left)?|z-index|float|transform|transition|animation(?:-name)?|mso-(?:hide|list)"
    r"|list-style(?:-type)?|vertical-align|-webkit-text-(?:stroke|fill-color)|--.*"
)
_LONGHANDS = {
    "background": ["background-color", "background-image"],
    "text-decoration-line": ["text-decoration"],
    "list-style": ["list-style-type"],
    "font": ["font-size"],
    "overflow-y": ["overflow"],
    "animation-name": ["animation"],
    "-webkit-text-stroke": ["text-shadow"],
    "-webkit-text-fill-color": ["color"],
}
_PIXELS = {"px": 1, "": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78}
_PIXELS |= {"em": 16, "rem": 16, "vw": 12.8, "vh": 8, "%": 12.8}


def pixels(length: str) -> float | None:
    match = re.fullmatch(r"([+-]?(?:[0-9]{1,20}(?:\.[0-9]*)?|\.[0-9]+))([a-z%]*)", length)
    return float(match[1]) * _PIXELS[match[2]] if match and match[2] in _PIXELS else None


def is_for_screen(queries: str) -> bool:
    def holds(condition: str) -> bool:
        width = re.fullmatch(r"\((min-|max-)?(?:device-)?width ?(:|<=?|>=?) ?([^ )]+) ?\)", condition)
        if width and (limit := pixels(width[3])) is not None:
            return limit <= SCREEN_WIDTH if width[1] == "min-" or ">" in width[2] else limit >= SCREEN_WIDTH
        return condition in {"", "all", "screen", "only screen", "not print"} or "light" in condition

    normal = " ".join(queries.lower().split())
    return any(all(holds(part.strip()) for part in query.split(" and ")) for query in normal.split(","))


@lru_cache(maxsize=16)  # The chapters of a book share their sheets.
def screen_rules(sheet: str) -> list[tuple[str, set[str], str]]:
    """Return each selector that applies on a screen, with the names that it needs and its declarations' source."""
    sheet = sheet.replace("<![CDATA[", "").replace("]]>", "")
    rules, waiting = [], tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)[::-1]
    while waiting:
        rule = waiting.pop()
        try:
            if rule.type == "qualified-rule":
                content = tinycss2.serialize(rule.content)
                rules += [(selector, needed_names(selector), content) for selector in _selectors(rule.prelude)]
            elif rule.type == "at-rule" and rule.content and _applies(rule):
                waiting += tinycss2.parse_rule_list(rule.content, skip_comments=True, skip_whitespace=True)[::-1]
        except RecursionError:  # Brackets within brackets, hundreds deep, are no rule that a browser follows.
            continue
    return rules


def _applies(rule: Any) -> bool:
    condition = tinycss2.serialize(rule.prelude).strip()
    if rule.lower_at_keyword == "media":
        return is_for_screen(condition)
    return rule.lower_at_keyword in {"layer", "supports"} and not condition.startswith("not")


def _selectors(prelude: list[Any]) -> list[str]:
    groups: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [tinycss2.serialize(group).strip() for group in groups]


def needed_names(selector: str) -> set[str]:
    """Return classes and ids without which a selector cannot match."""
    return set(
        re.findall(r"[.#][\w-]++(?!\\)", re.split(r"[(\[\\]", selector, maxsplit=1)[0] + "\\" * ("\\" in selector))
    )


@lru_cache(maxsize=4096)
def compile_selector(selector: str) -> list[Any]:
    # Counting siblings by type takes quadratic time, and the rows of a striped table are all of one type.
    selector = re.sub(r":nth-of-type(?=\((?:odd|even|2n))", ":nth-child", selector)
    try:
        return list(cssselect2.compile_selector_list(selector))
    except (cssselect2.SelectorError, RecursionError, SyntaxError, MemoryError):
        return []


@lru_cache(maxsize=4096)
def parse_declarations(source: str) -> Declarations:
    found, waiting = [], tinycss2.parse_blocks_contents(source, skip_comments=True)[::-1]
    with suppress(RecursionError):
        while waiting:
            entry = waiting.pop()
            if entry.type == "at-rule" and entry.content and _applies(entry):
                waiting += tinycss2.parse_blocks_contents(entry.content, skip_comments=True)[::-1]
            elif entry.type == "declaration" and _PROPERTIES.fullmatch(name := entry.lower_name):
                value = tinycss2.serialize(entry.value).strip().lower()
                found += [(longhand, value, entry.important) for longhand in _LONGHANDS.get(name, [name])]
    return tuple(found)
