"""Splits text into tokens for exact comparison. Unlike keyword terms, they keep signs, decimal points and symbols."""

import re
import unicodedata

from knowledge.text.scripts import LETTERS

_SPELLINGS = {"−": "-", "–": "-", "‐": "-", "‑": "-", "－": "-", "’": "'", ">=": "≥", "<=": "≤", "!=": "≠", "+/-": "±"}
_SPELLING = re.compile("|".join(map(re.escape, _SPELLINGS)))
_WORD = rf"(?:[^\W\d]|[{LETTERS}])"  # With vowel signs, which are no letters to `\w`.
_TOKEN = re.compile(
    rf"""\bno,                                      # "No, guests may" is not "No guests may".
    | (?<![\w%°)\]])-{{1,2}}(?=[\w$€£¥]|\.\d)       # A sign or an option's dash, but no hyphen.
    | (?:(?<![\w.])\.)?\d+(?:(?:[.,:/]|\ ?-\ ?)\d+)*
    | {_WORD}+(?:'{_WORD}+)*
    | (?<=\d)\ ?\*(?=\ ?\d)
    | [^\w\s.,;:!'"“”„‘«»()\[\]*`…—。，、！-]""",
    re.VERBOSE,
)


def tokens_of(text: str) -> list[str]:
    """Return the words, numbers and symbols in lower case, without the punctuation of prose."""
    return [token.replace(" ", "") for token in _TOKEN.findall(with_plain_signs(text).casefold())]


def with_plain_signs(text: str) -> str:
    """Return the text with one spelling for each dash, apostrophe and comparison sign."""
    return _SPELLING.sub(lambda found: _SPELLINGS[found[0]], unicodedata.normalize("NFC", text))
