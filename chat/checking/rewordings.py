"""Whether two questions ask the same. A wrong match is far worse than a miss, so each test here can veto."""

import re
from collections import Counter
from itertools import combinations

from chat.checking import facts
from chat.text.questions import question_terms, question_words
from knowledge.text.identifiers import identifiers_in, is_code, whole_term
from knowledge.text.polarity import count_negations
from knowledge.text.quantities import quantities_in, without_numbers
from knowledge.text.sentences import sentence_spans
from knowledge.text.terms import terms_of
from ragsite.inference.judge import can_read, log_odds

# As FLAN was tuned on Quora's question pairs.
PROMPT = "{one}\n{other}\nWould you say that these questions are the same?\nOPTIONS:\n- no\n- yes"
MIN_LOG_ODDS = 2.75  # Questions that differ in one near word, such as "copy" and "move", reach 2.6.
MIN_LOG_ODDS_SAME_TERMS = 2.25
MAX_CHARS = 300  # In a longer question, the judge overlooks a small difference.
_PAST_AUXILIARIES = {"did", "was", "were", "had"}
_PRESENT_AUXILIARIES = {"am", "is", "are", "be", "do", "does", "can", "may", "must", "should", "will", "to"}
_FREE_WORDS = _PRESENT_AUXILIARIES - {"to"} | {"and", "or", "i", "my", "we", "what", "how"}  # Their place says little.


def is_rewording(one: str, other: str) -> bool:
    """Return whether the judge finds the questions the same, in either order. Call `have_same_facts` first."""
    orders = (one, other), (other, one)
    prompts = [PROMPT.format(one=" ".join(a.split()), other=" ".join(b.split())) for a, b in orders]
    least = MIN_LOG_ODDS_SAME_TERMS if question_terms(one) == question_terms(other) else MIN_LOG_ODDS
    return can_read(one) and can_read(other) and all(log_odds([prompt])[0] >= least for prompt in prompts)


def have_same_facts(one: str, other: str) -> bool:
    """Return whether the questions agree in what the judge may overlook: figures, names, negation, order and tense."""
    return (
        max(len(one), len(other)) <= MAX_CHARS
        and len(sentence_spans(one)) == len(sentence_spans(other))
        and _have_same_quantities(one, other)
        and facts.dates_in(one) == facts.dates_in(other)
        and count_negations(one) == count_negations(other)
        and _symbols(one) == _symbols(other)
        and _codes(one) == _codes(other)
        and _is_past(one) == _is_past(other)
        and not (facts.unknown_names(one, other) or facts.unknown_names(other, one))
        and not (facts.flips_order(one, other) or _exchange_roles(one, other))
    )


def _have_same_quantities(one: str, other: str) -> bool:
    ours, theirs = (
        sorted(quantities_in(text, include_ambiguous=True), key=lambda each: str(each.value)) for text in (one, other)
    )
    return len(ours) == len(theirs) and all(
        (first.value, first.unit) == (second.value, second.unit) and first.shares_bound(second)
        for first, second in zip(ours, theirs, strict=True)
    )


def _symbols(question: str) -> set[str]:
    """Return the signs and lone letters, which tell C from C++ and plan A from plan B."""
    words = question_words(without_numbers(question))
    return {word for word in words if len(word) == 1 and word not in "i$€£¥%°"}


def _codes(question: str) -> set[str]:
    return {whole_term(each) for each in identifiers_in(question) if is_code(each)}


def _is_past(question: str) -> bool:
    """Return whether it asks what happened, as "Who approved it?" does, and "Who approves it?" does not."""
    words = set(question_words(question))
    has_past_verb = any(re.fullmatch(r"\w{2,}[^e]ed|paid|made", word) for word in words)
    return bool(words & _PAST_AUXILIARIES) or (has_past_verb and words.isdisjoint(_PRESENT_AUXILIARIES))


def _exchange_roles(one: str, other: str) -> bool:
    """Return whether two words change places around a third, as in "from A to B". A phrase may move as a whole."""
    ours, theirs = map(_words_used_once, (one, other))
    places = [theirs.index(word) for word in ours if word in theirs]
    return any(first > second > third for first, second, third in combinations(places, 3))


def _words_used_once(question: str) -> list[str]:
    words = Counter("".join(terms_of(word)) or word for word in question_words(question) if word not in _FREE_WORDS)
    return [word for word, count in words.items() if count == 1]
