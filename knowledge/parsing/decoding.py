"""Bytes to text, for files that do not say how they were saved."""

import codecs
import re
from contextlib import suppress

import charset_normalizer

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_COMMON_ENCODINGS = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("koi8_r", "iso8859_2", "mac_roman", "cp850", "cp932", "euc_jp", "gb18030", "big5", "cp949"),
]
_WESTERN_SYMBOLS = "€‚„…†‘’“”•–—™\xa0¡¢£¥§©ª«\xad®°±²³µ¶·º»¼½¾¿×÷"


def decode(data: bytes, declared: str = "") -> str:
    if encoding := _wide_or_marked(data):
        return data.decode(encoding, errors="replace")
    if declared.lower().startswith("iso-2022"):  # Seven-bit, so it would pass for UTF-8.
        with suppress(LookupError, UnicodeError):
            return data.decode(declared)
    lenient = data.decode("utf-8", errors="replace")
    faults = lenient.count("\ufffd")
    # Other encodings almost never form valid sequences, so a stray byte does not rule UTF-8 out.
    if faults * 4 <= len(lenient) - len(lenient.encode("ascii", errors="ignore")) - faults:
        return lenient
    with suppress(LookupError, UnicodeError):
        name = codecs.lookup(declared).name
        if not name.startswith("utf"):
            # Browsers read Latin-1 as Windows-1252, and pages rely on it.
            return data.decode("cp1252" if name in {"iso8859-1", "ascii"} else name)
    western = data.decode("cp1252", errors="replace")
    if _reads_as_western(western):
        return western
    guess = charset_normalizer.from_bytes(data, cp_isolation=_COMMON_ENCODINGS).best()
    return str(guess) if guess else western


def looks_binary(head: bytes) -> bool:
    return not _wide_or_marked(head) and len(_CONTROL_BYTES.findall(head)) > max(2, len(head) // 50)


def _wide_or_marked(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:4096]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(1, len(sample) // 16) and min(even, odd) * 20 <= max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _reads_as_western(text: str) -> bool:
    """Detectors do badly on English with a few accents or curly quotes, the commonest case of all."""
    sample = text[:200_000]
    special = [character for character in sample if not character.isascii()]
    if not all(character.isalpha() or character in _WESTERN_SYMBOLS for character in special):
        return False
    letters = sum(character.isalpha() for character in special)
    crowded = sum(map(len, re.findall(r"[^\W\x00-\x7f]{3,}", sample)))
    # Central European letters come out as these, or as symbols and capitals in the midst of a word.
    foreign = re.findall(r"[ðþýìžš]|[a-z][³¹¿±¶¼¾ºª][a-z]|[a-z][À-Þ]|\b[³¿][a-z]+[.,]", sample)
    return crowded * 10 <= letters and len(foreign) * 10 <= letters
