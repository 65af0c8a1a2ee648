"""Formats log lines as text or JSON. They name requests by id, and hold neither documents' text nor secrets."""

import datetime
import json
import logging
import traceback

from ragsite.errors import SetupError
from ragsite.request_context import current_request

# Other errors may repeat their input, as a database's message does with a refused row.
_SAFE_TO_QUOTE = (SetupError, OSError, ImportError, AttributeError, MemoryError)


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        context, message = current_request.get(), record.getMessage()
        if path := getattr(getattr(record, "request", None), "path", None):  # It may hold a one-time link.
            message = f"{message.partition(path)[0].rstrip(': ')}: {context.route if context else ''}"
        trace = _trace(record.exc_info[1]) if record.exc_info else ""
        if not self.as_json:
            line = f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"
            return line + (f" (request {context.id})" if context else "") + (f"\n{trace}" if trace else "")
        fields = {
            "time": datetime.datetime.fromtimestamp(record.created, datetime.UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
            "request_id": context.id if context else None,
            **getattr(record, "facts", {}),
            "traceback": trace or None,
        }
        return json.dumps({name: value for name, value in fields.items() if value is not None})


def _trace(error: BaseException | None) -> str:
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.insert(0, error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return "\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(each.__traceback__))}{_describe(each)}"
        for each in chain
    )


def _describe(error: BaseException) -> str:
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    return f"{name}: {error}" if isinstance(error, _SAFE_TO_QUOTE) else name
