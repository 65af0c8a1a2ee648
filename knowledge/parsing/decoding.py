"""Turns bytes into text."""

from pathlib import Path

import chardet
from chardet.registry import lookup_encoding

from knowledge.parsing.reading import Context

_SELF_EVIDENT = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"]
_DECLARED_FOR_CP1252 = {"ascii", "iso8859-1"}  # As browsers and mail programs read them.


def decode(data: bytes, declared: str = "") -> str:
    """Decode the bytes. A declared charset is used unless they are plainly Unicode, since labels go stale."""
    return data.decode(_encoding_of(data, declared), errors="replace")


def read_text(path: Path, context: Context) -> str:
    """Return a file's text, and note a guessed encoding in the context."""
    data = path.read_bytes()
    encoding = _encoding_of(data)
    if not data.isascii() and not encoding.startswith("utf"):
        context.guessed_encoding = encoding
    return data.decode(encoding, errors="replace")


def _encoding_of(data: bytes, declared: str = "") -> str:
    charset = lookup_encoding(declared)
    charset = "cp1252" if charset in _DECLARED_FOR_CP1252 else charset
    result = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.ALL if charset else chardet.EncodingEra.MODERN_WEB,
        include_encodings=[charset, *_SELF_EVIDENT] if charset else None,
        no_match_encoding=charset or "cp1252",
        max_bytes=len(data) + 1,  # A file's first accent may be in its last row.
        prefer_superset=True,
        compat_names=False,
    )
    return result["encoding"] or charset or "utf-8"  # There is none for binary data.
