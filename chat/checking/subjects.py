"""Whether two excerpts that differ are about different things, so that they do not disagree."""

import re
from collections.abc import Sequence

import numpy

from chat.checking import facts
from chat.checking.entailment import entailment_of
from chat.writers.excerpts import Excerpt
from knowledge.text.editions import edition_of
from knowledge.text.identifiers import identifiers_in, is_code, whole_term
from knowledge.text.layout import CELL_SEPARATOR
from knowledge.text.quantities import without_numbers
from knowledge.text.terms import name_of, terms_of
from ragsite.inference.judge import can_read, log_probabilities

LABEL_PROMPT = 'What is "{label}"?\nOPTIONS:\n- place\n- people\n- software or server\n- topic\n- document'
SCOPES, NO_SCOPES = ("place", "people", "software"), ("topic", "document")
# The log-odds that a title, a heading or a name limits a rule's scope: if both sides have one, and if only one has.
MIN_PAIRED_SCOPE, MIN_LONE_SCOPE = 1.5, 6.0
MAX_LABELS = 4
MAX_FIGURE_WORDS = 2  # A cell with more words beside its number is text.
_ENVIRONMENT = re.compile(r"\b(?:staging|prod(?:uction)?|dev|qa|uat|sandbox)\b", re.I)  # The judge knows other senses.
_KEY_COLUMN = re.compile(r"\b(?:id|no|nr|number|ref|reference|code)\b|#", re.I)


def have_other_subjects(one: Excerpt, other: Excerpt, question: str, excerpts: Sequence[Excerpt]) -> bool:
    """Return whether the wording shows it: other names, other codes, or the rows of other records."""
    if _have_other_names(one, other, question) or (_codes(one) - _codes(other) and _codes(other) - _codes(one)):
        return True
    pairs = (one, other), (other, one)
    return any(row.is_row and not _is_same_record(row, rival, question, excerpts) for row, rival in pairs)


def are_separate_cases(one: Excerpt, other: Excerpt) -> bool:
    """Return whether the judge finds that they hold for other places, people or systems, or measure other things."""
    if not (can_read(one.prose) and can_read(other.prose)):
        return False
    least, most = sorted([_scope_log_odds(one, other), _scope_log_odds(other, one)])
    if least >= MIN_PAIRED_SCOPE or most >= MIN_LONE_SCOPE:
        return True
    if not facts.differ_in_figures(one.prose, other.prose):
        return False
    first, second = (facts.with_fixed_figures(each.prose) for each in (one, other))
    return first != second and all(entailment_of(*pair).entailed < 0 for pair in ((first, second), (second, first)))


def _have_other_names(one: Excerpt, other: Excerpt, question: str) -> bool:
    """Return whether the excerpts are about different named things, like the opening hours of two offices."""
    asked = set(terms_of(question))
    lacking = []
    for ours, theirs in ((one, other), (other, one)):
        elsewhere = f"{theirs.passage.place} {theirs.passage.text}"
        names = facts.unknown_names(ours.prose, elsewhere)
        for name in (name_of(ours.passage.title), *map(name_of, names)):
            if asked >= set(name.split()) and not set(terms_of(elsewhere)) >= set(name.split()):
                return True
        lacking.append(names)
    return all(lacking)


def _codes(excerpt: Excerpt) -> set[str]:
    """Return the identifiers, such as SHP-1041, that name a thing. One that starts with a digit may be a value."""
    return {whole_term(each) for each in identifiers_in(excerpt.text) if is_code(each) and each[0].isalpha()}


def _is_same_record(row: Excerpt, rival: Excerpt, question: str, excerpts: Sequence[Excerpt]) -> bool:
    """Return whether the row's key is unique in its table, is asked about, and is the rival's too."""
    key = _key(row)
    terms = set(terms_of(" ".join(key)))
    if not terms.intersection(terms_of(question)):
        return False
    if any(each.source == row.source and each.is_row and each != row and _key(each) == key for each in excerpts):
        return False
    if not rival.is_row:
        return terms <= set(terms_of(f"{rival.passage.place} {rival.text}"))
    differing = set(row.text.split(CELL_SEPARATOR)) - set(rival.text.split(CELL_SEPARATOR))
    is_another_event = len(differing) > 1 and any(map(facts.dates_in, differing))
    return key == _key(rival) and not is_another_event


def _key(row: Excerpt) -> frozenset[str]:
    """Return the cells that say what a row is about: the first, the identifiers, and all that are not figures."""
    cells, names = row.text.casefold().split(CELL_SEPARATOR), row.table_header.split(CELL_SEPARATOR)
    return frozenset(
        cell
        for cell, name in zip(cells, [*names, *[""] * len(cells)], strict=False)
        if cell == cells[0] or _KEY_COLUMN.search(name) or not _is_figure(cell)
    )


def _is_figure(cell: str) -> bool:
    words = without_numbers(cell)
    return words != cell and len(terms_of(words)) <= MAX_FIGURE_WORDS


def _scope_log_odds(excerpt: Excerpt, rival: Excerpt) -> float:
    """Return how surely a title, heading or name that the rival lacks is that of a place, a group or a system."""
    passage, known = excerpt.passage, set(terms_of(f"{rival.passage.place} {rival.prose}"))
    names = [] if excerpt.is_row else facts.unknown_names(excerpt.prose, rival.passage.text)
    labels = [
        label
        for label in dict.fromkeys([*names, passage.title, *reversed(passage.headings)])
        if not known.issuperset(terms_of(edition_of(label, "").series))
    ]
    if any(map(_ENVIRONMENT.search, labels)):
        return numpy.inf
    replies = log_probabilities([LABEL_PROMPT.format(label=each) for each in labels[:MAX_LABELS]], SCOPES + NO_SCOPES)
    split, total = len(SCOPES), numpy.logaddexp.reduce
    return max((float(total(each[:split]) - total(each[split:])) for each in replies), default=-numpy.inf)
