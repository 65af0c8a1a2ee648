"""Finds the acronyms that a text defines: "paid time off (PTO)", or "PTO (paid time off)"."""

import re

_SHORT = r"[A-Z][A-Za-z&]{0,5}[A-Z]"
_SHORT_LAST = re.compile(rf"\(({_SHORT})s?\)")
_SHORT_FIRST = re.compile(rf"\b({_SHORT})s? \(([^()\n]{{5,80}})\)")
_MINOR_WORDS = {"of", "and", "the", "for", "in", "to", "on", "a", "s"}


def acronyms_in(text: str) -> dict[str, str]:
    pairs = [(match[1], text[max(match.start() - 100, 0) : match.start()]) for match in _SHORT_LAST.finditer(text)]
    spelled = ((short, _spelled_out(short, words)) for short, words in [*pairs, *_SHORT_FIRST.findall(text)])
    return {short: long for short, long in spelled if long}


def _spelled_out(short: str, text: str) -> str:
    """Return the last words of `text` if their initials are the acronym, else ""."""
    letters, words = [letter for letter in short if letter.isalpha()], re.findall(r"[^\W\d_]+", text)
    for index in reversed(range(len(words))):
        # "of" can give a middle letter, as in "DOD", but never the first.
        is_minor = words[index].lower() in _MINOR_WORDS
        may_count = not is_minor or letters[-1].islower() or (words[index] == "of" and len(letters) > 1)
        if may_count and words[index][0].lower() == letters[-1].lower():
            letters.pop()
            if not letters:
                return " ".join(word for word in words[index:] if word != "s")
        elif not is_minor:
            break
    return ""
