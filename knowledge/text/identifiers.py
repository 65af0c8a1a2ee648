"""Finds what is looked up as a whole: addresses, versions, codes, names such as `disk_usage_high`, and sections."""

import re
import unicodedata
from itertools import filterfalse

from knowledge.text.terms import MAX_TERM_LENGTH, folded, terms_of

WHOLE, SECTION = "=", "§"  # They mark the terms.
_RUN = "[0-9A-Za-z\u0370-\u052f]++"  # Latin, Greek and Cyrillic, once folded.
# From the loosest joint to the tightest, so that `host:8080/api/v1.2` yields its parts as well.
_CHAINS = [re.compile(f"{_RUN}(?:(?:{joint}){_RUN})*+") for joint in ("[-_./:^]|::", "[-_.]", "[-_]", "_", "(?!)")]
_DOTTED_NUMBER = re.compile(r"(?<!\d)\d++(?:\.\d++)++")
_POWER = re.compile(r"(?<=\d)[⁰¹²³⁴-⁹]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# A plain word or number, a quantity (3rd, 30-day), two words (follow-up, and/or), or an abbreviation (e.g.)
_ORDINARY = re.compile(r"[^\W\d_]+|\d+(?:-?[^\W\d_]+)?|[^\W\d_]+[-/][^\W\d_]+|[^\W\d_](?:\.[^\W\d_])+")
_NUMBER = r"(\d{1,3}(?:\.\d{1,3}){0,5})(?!\.?\d)"
_SECTION_WORD = r"(?:\b(?:section|sec\.|clause|article|art\.|chapter|paragraph|para\.?|rule|item)|§) ?"
_SECTION_MENTION = re.compile(_SECTION_WORD + _NUMBER, re.I)
_SECTION_START = re.compile(rf"^(?:{_SECTION_WORD}|(?=\d+[.)])){_NUMBER}(?=[.):]?(?:\s|$))", re.I | re.M)


def identifiers_in(text: str) -> list[str]:
    """Return the identifiers as they are written, and those within them."""
    found = []
    for chain in filterfalse(_is_ordinary, _chains(text)):
        pieces = [piece for pattern in _CHAINS for piece in pattern.findall(chain)] + _DOTTED_NUMBER.findall(chain)
        found += [each for each in dict.fromkeys(pieces) if len(each) <= MAX_TERM_LENGTH and not _is_ordinary(each)]
    return found


def is_code(identifier: str) -> bool:
    """Return whether it could not be a phrase, as "up-to-date" is."""
    return bool(re.search(r"[\d_]", identifier) or _HUMP.search(identifier))


def whole_term(name: str) -> str:
    """Return one term for all spellings: `TS-999` and `ts999`, `DiskFull` and `disk_full`, but not 2.4 and 24."""
    plain = folded(name).casefold()
    kept = (
        character
        for before, character, after in zip(f" {plain}", plain, f"{plain[1:]} ", strict=False)
        if unicodedata.category(character)[0] in "LMN" or (character in "-./:^" and (before + after).isdecimal())
    )
    return WHOLE + "".join(kept)[: 2 * MAX_TERM_LENGTH]


def parts_of(identifiers: list[str]) -> list[str]:
    """Return the terms of the words in camel case: `KubePodCrashLooping` gives kube, pod, crash and loop."""
    words = (word for word in identifiers if word.isalnum() and _HUMP.search(word))
    return terms_of(_HUMP.sub(" ", " ".join(words)))


def words_of(text: str) -> list[str]:
    """Return the text's words in lower case, with `DiskFull` and `disk_full` as two each."""
    return re.findall(r"[^\W_]+", _HUMP.sub(" ", folded(text)).casefold())


def sections_begun(text: str, headings: list[str]) -> list[str]:
    """Return a term for each number that opens one of the text's lines, or a heading above it."""
    numbered = (match[1] for heading in headings if (match := re.match(_NUMBER + r"\s", heading)))
    numbers = [*numbered, *_SECTION_START.findall("\n".join([*headings, text]))]
    return [SECTION + number for number in dict.fromkeys(numbers)]


def sections_mentioned(text: str) -> list[str]:
    return [SECTION + number for number in _SECTION_MENTION.findall(text)]


def _is_ordinary(word: str) -> bool:
    return bool(_ORDINARY.fullmatch(word)) and not _HUMP.search(word)


def _chains(text: str) -> list[str]:
    unusual = " ".join(word for word in text.split() if not (word.isalpha() and word[1:].islower()))  # For speed.
    return _CHAINS[0].findall(folded(_POWER.sub(r"^\g<0>", unusual)).replace("^ ", "^").replace("\u2010", "-"))
