"""Detects a text's language, so that models made for English are not trusted beyond it."""

import functools

from py3langid.langid import MODEL_FILE, LanguageIdentifier

SAMPLE_CHARACTERS = 1500
MIN_PROBABILITY = 0.9  # Below this, tables of names and figures pass for other languages.


def language_of(text: str) -> str:
    """Return the ISO 639-1 code for the middle of the text, or "" if the detector is unsure."""
    sample = text[max(len(text) - SAMPLE_CHARACTERS, 0) // 2 :][:SAMPLE_CHARACTERS]
    language, probability = _identifier().classify(sample)
    return language if probability > MIN_PROBABILITY else ""


def is_foreign(language: str) -> bool:
    return language not in {"", "en"}


@functools.cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier
