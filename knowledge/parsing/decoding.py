"""Turns bytes into text."""

from pathlib import Path

import chardet
from chardet.registry import lookup_encoding

from knowledge.parsing.reading import Context

_SELF_EVIDENT = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"]
_LIKELY = [
    *_SELF_EVIDENT,
    *("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp874", *(f"cp{number}" for number in range(1250, 1259))),
    *("cp932", "euc_jis_2004", "shift_jis_2004", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext"),
    *("gb18030", "big5hkscs", "cp949", "koi8-r", "koi8-u", "iso8859-2"),
    # Stands in for cp866, whose Russian letters it shares: chardet takes a lone £ or € for a letter of that one.
    "cp1125",
]
# What Windows uses for the names in a ZIP file. cp850 has the letters of cp437.
_OF_FILE_NAMES = [
    *("ascii", "utf-8", "cp850", "cp852", "cp857", "cp866", "cp1251", "cp737", "cp862", "cp720", "cp874"),
    *("cp932", "gb18030", "cp949", "big5hkscs"),
]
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


def encoding_of_names(names: bytes) -> str:
    """Return the encoding of the file names in an archive that does not state it."""
    result = chardet.detect(names, include_encodings=_OF_FILE_NAMES, no_match_encoding="cp850", compat_names=False)
    return result["encoding"] or "cp850"


def _encoding_of(data: bytes, declared: str = "") -> str:
    charset = lookup_encoding(declared)
    charset = "cp1252" if charset in _DECLARED_FOR_CP1252 else charset
    result = chardet.detect(
        data,
        include_encodings=[charset, *_SELF_EVIDENT] if charset else _LIKELY,
        no_match_encoding=charset or "cp1252",
        max_bytes=len(data) + 1,  # A file's first accent may be in its last row.
        prefer_superset=True,
        compat_names=False,
    )
    return result["encoding"] or charset or "utf-8"  # There is none for binary data.
