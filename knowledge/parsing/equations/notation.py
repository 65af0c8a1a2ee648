"""How fractions, roots, powers and accents are written on one line, with brackets where the meaning needs them."""

import re

from knowledge.parsing.inline import superscript

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉"
_SCRIPT = re.compile(r"[\d+\-−=()]+")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}


def fraction(numerator: str, denominator: str) -> str:
    return f"{grouped(numerator)}/{grouped(denominator)}"


def root(radicand: str, degree: str = "") -> str:
    return _ROOTS[degree] + bracketed(radicand) if degree in _ROOTS else f"({radicand})^(1/{grouped(degree)})"


def raised(text: str) -> str:
    if not text.strip("′″'*°"):
        return text
    return superscript(text) if _SCRIPT.fullmatch(text) else f"^{text}" if len(text) == 1 else f"^{bracketed(text)}"


def accented(base: str, accent: str) -> str:
    return (base if len(base) == 1 else bracketed(base)) + accent


def grouped(text: str) -> str:
    """Return one number, variable or word as it is, and anything else in brackets. A few letters are a product."""
    core = text.rstrip(_SCRIPT_DIGITS)
    return text if len(core) < 2 or _NUMBER.fullmatch(core) or (core.isalpha() and len(core) > 3) else bracketed(text)


def as_base(text: str) -> str:
    """Return text in a form that a subscript or an exponent can follow."""
    return text if len(text) < 2 or text.isalpha() or _NUMBER.fullmatch(text) else bracketed(text)


def bracketed(text: str) -> str:
    """Return the text in brackets, unless one pair encloses it already."""
    if closing := _BRACKETS.get(text[:1]):
        depth = 0
        for index, character in enumerate(text):
            depth += (character == text[0]) - (character == closing)
            if not depth:
                return text if index == len(text) - 1 else f"({text})"
    return f"({text})"
