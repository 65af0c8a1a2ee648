"""The terms that name a document: those of its path and title, and the proper names and years of its opening."""

import re
from pathlib import PurePosixPath

from knowledge.text import scripts
from knowledge.text.identifiers import identifiers_in, is_code, parts_of, whole_term
from knowledge.text.terms import terms_of

NAME = "@"  # Marks the terms.
PROPER_NAME = "^"  # Marks a second term for those that are evidently no ordinary words.
FIRST_LINES_LENGTH, OPENING_LENGTH = 120, 600  # Characters.
_PART_BOUNDARY = re.compile("/|--| [-–] ")
_MID_SENTENCE_CAPITAL = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_YEAR = re.compile(r"(?:19|20)\d\d")


def document_names(path: str, title: str, text: str) -> list[str]:
    """Return the marked terms. Their count is 3 in the path or title, 2 in the first lines, else 1."""
    file = PurePosixPath(path)
    parts = _PART_BOUNDARY.split(f"{file.parent}/{file.stem}")
    wholes = [title, path, file.name, file.stem, str(file.parent), *parts, parts[-1] + file.suffix]
    wholes += identifiers_in(f"{path}\n{title}")
    stated = {*words_of_name(f"{file.parent}/{file.stem}\n{title}"), *map(whole_term, wholes)} - {whole_term("")}
    has_year = any(map(_YEAR.fullmatch, stated))  # If so, a year in the opening is some other year.
    first, opening = (stated | _names_in(text[:length], has_year) for length in (FIRST_LINES_LENGTH, OPENING_LENGTH))
    names = [NAME + term for terms in (stated, first & opening, opening) for term in sorted(terms)]
    return names + [PROPER_NAME + term for term in sorted(_proper_names(file, title, text))]


def words_of_name(name: str) -> list[str]:
    return [*terms_of(name), *parts_of(identifiers_in(name)), *scripts.words_in(name)]


def _names_in(opening: str, without_years: bool) -> set[str]:
    capitalized = " ".join(word for word in re.findall(r"[^\W\d_]+", opening) if not word.islower())
    codes = [each for each in identifiers_in(opening) if is_code(each)]
    years = [] if without_years else filter(_YEAR.fullmatch, re.findall(r"\d+", opening))
    return {*terms_of(capitalized), *scripts.words_in(opening), *map(whole_term, codes), *parts_of(codes), *years}


def _proper_names(file: PurePosixPath, title: str, text: str) -> set[str]:
    """Return the terms of the path, and those capitalized in the opening, that the text never has in lower case."""
    words = re.findall(r"[^\W\d_]+", f"{file.parent} {file.stem}") + _MID_SENTENCE_CAPITAL.findall(
        text[:OPENING_LENGTH]
    )
    return set(terms_of(" ".join(word for word in set(words) if word.lower() not in text))) - set(terms_of(title))
