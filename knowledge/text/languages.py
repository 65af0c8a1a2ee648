"""Which language a text is in, so that models made for English are not trusted beyond it."""

import re

from langdetect import DetectorFactory, LangDetectException, detect_langs

SAMPLE = 1500  # Characters.
FEWEST_WORDS = 15
_ENGLISH = frozenset({"the", "of", "and", "to", "is", "that", "with", "for", "you", "are", "this", "be", "from", "by"})
_NOT_LATIN = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")

DetectorFactory.seed = 0


def language_of(text: str) -> str:
    """An ISO 639-1 code, or nothing where there is too little prose to tell."""
    sample = text[max(len(text) - SAMPLE, 0) // 2 :][:SAMPLE]
    words = re.findall(r"[^\W\d_]+", sample)
    if sum(word.lower() in _ENGLISH for word in words) > 0.06 * len(words):
        return "en"
    is_other_script = len(_NOT_LATIN.findall(sample)) > sum(map(len, words)) / 2
    if not is_other_script and (sum(word.islower() for word in words) < FEWEST_WORDS or " | " in sample):
        return ""
    try:
        guess = detect_langs(sample)[0]
    except (LangDetectException, IndexError):
        return ""
    return str(guess.lang)[:2] if guess.prob > 0.9 or is_other_script else ""


def is_foreign(language: str) -> bool:
    return language not in {"", "en"}
