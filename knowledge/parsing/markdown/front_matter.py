"""Reads the YAML or TOML that opens a Markdown file."""

import re
import tomllib
from collections import deque
from itertools import islice
from typing import Any

import yaml

from ragsite.text import clean_line

MAX_VALUES = 1000  # Aliases can make a small file hold any number.
MAX_LENGTH_FOR_LIBYAML = 2000  # It is quicker, but deep nesting overflows its stack.
_YAML = re.compile(r"---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_TOML = re.compile(r"\+\+\+[ \t]*\n(.*?\n)??\+\+\+[ \t]*(?:\n|\Z)", re.S)


def split_front_matter(text: str) -> tuple[dict[str, str] | None, str]:
    """Return the front matter's fields, or None if there is none, and the text that follows."""
    if (match := _YAML.match(text)) and (fields := _from_yaml(match[1] or "")) is not None:
        return _flattened(fields), text[match.end() :]
    if (match := _TOML.match(text)) and (fields := _from_toml(match[1] or "")) is not None:
        return _flattened(fields), text[match.end() :]
    return None, text


def _from_yaml(source: str) -> dict[str, Any] | None:
    """Return None if the text is prose between two horizontal rules."""
    # Both build strings, lists and dicts only.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ and len(source) <= MAX_LENGTH_FOR_LIBYAML else yaml.BaseLoader
    try:
        fields = yaml.load(source, Loader=loader)
    except (yaml.YAMLError, RecursionError):
        return dict(re.findall(r"^([\w-]+): *(.*)$", source, re.M)) or None
    if fields is None:  # Nothing but comments, which may be headings.
        return None if re.search(r"^#+ .*\n\n|\A\n+#", source, re.M) else {}
    if not isinstance(fields, dict):
        return None
    most_spaces = 3 if len(fields) > 1 else 0
    return fields if all(key.count(" ") <= most_spaces for key in fields) else None


def _from_toml(source: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError):
        return dict(re.findall(r"""^([\w-]+) *= *["']?(.*?)["']?$""", source, re.M)) or None


def _flattened(fields: dict[str, Any]) -> dict[str, str]:
    """Join nested keys by dots, and the values of a list by commas."""
    values: dict[str, list[str]] = {}
    waiting = deque(fields.items())
    for _ in range(MAX_VALUES):
        if not waiting:
            break
        key, value = waiting.popleft()
        room = max(MAX_VALUES - len(waiting), 0)
        if isinstance(value, dict):
            waiting += ((f"{key}.{name}", inner) for name, inner in islice(value.items(), room))
        elif isinstance(value, list):
            waiting += ((key, inner) for inner in value[:room])
        elif text := clean_line(str(value).lower() if isinstance(value, bool) else str(value)):
            values.setdefault(clean_line(key), []).append(text)
    return {key: ", ".join(dict.fromkeys(texts)) for key, texts in values.items()}
