"""Reads JSON and JSON Lines. A list of flat records is a table; anything else is `path: value` lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils.translation import gettext

from knowledge.parsing import plain
from knowledge.parsing.decoding import read_text
from knowledge.parsing.reading import Context, Reading
from knowledge.text.blocks import Block, Kind, TableCell

MAX_COLUMNS = 30


class _Object(tuple[tuple[str, Any], ...]):
    """A JSON object as pairs, since a dict would keep only the last of a repeated key."""


class _Number(str):
    """A JSON number in its own spelling, since 1.10 may be a version."""


def read(path: Path, context: Context) -> Reading:
    try:
        values = list(_values(read_text(path, context)))
    except json.JSONDecodeError as error:
        reading = plain.read(path, context)
        message = gettext("Line {line} is not valid JSON ({reason}), so it was all read as text.")
        reading.warnings.append(message.format(line=error.lineno, reason=error.msg))
        return reading
    return Reading(list(_blocks(values[0] if len(values) == 1 else values, ())))


def _values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(
        object_pairs_hook=_Object, parse_float=_Number, parse_int=_Number, parse_constant=str, strict=False
    )
    text, position = text.rstrip("\x1a\0"), 0
    while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        value, position = decoder.raw_decode(text, position)
        yield value


def _blocks(value: Any, path: tuple[str, ...]) -> Iterator[Block]:
    if _is_flat(value):
        yield Block(Kind.PARAGRAPH, _line(path, value))
    elif isinstance(value, _Object):
        lines = [_line((*path, key), item) for key, item in value if _is_flat(item)]
        yield Block(Kind.PARAGRAPH, "\n".join(lines))
        for key, item in value:
            if not _is_flat(item):
                yield from _blocks(item, (*path, key))
    elif columns := _columns(value):
        yield Block(Kind.PARAGRAPH, " > ".join(path))
        yield Block(Kind.HEADER_ROW, cells=[TableCell(column) for column in columns])
        for record in map(dict, value):
            yield Block(Kind.ROW, cells=[_cell(record.get(column)) for column in columns])
    else:
        for item in value:
            yield from _blocks(item, path)


def _cell(value: Any) -> TableCell:
    return TableCell(str(value), value=float(value)) if isinstance(value, _Number) else TableCell(_text(value))


def _columns(items: list[Any]) -> list[str]:
    def is_record(item: Any) -> bool:
        return isinstance(item, _Object) and len(dict(item)) == len(item) and all(_is_flat(cell) for _, cell in item)

    columns = list({key: None for item in items for key, _ in item}) if all(map(is_record, items)) else []
    return columns if 1 < len(columns) <= MAX_COLUMNS else []


def _is_flat(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, list | _Object) for item in items)


def _line(path: tuple[str, ...], value: Any) -> str:
    return f"{' > '.join(path)}: {_text(value)}" if path else _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return json.dumps(value) if isinstance(value, bool) else value or ""
