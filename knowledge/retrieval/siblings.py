"""Among documents of one form, such as contracts or yearly reports, keeps to those that the question names.

A sibling's passage reads as well as the right one, so a writer that was given it would quote it.
"""

from collections.abc import Sequence
from dataclasses import replace

from knowledge.retrieval.deduplication import words_of
from knowledge.retrieval.lookups import Lookup
from knowledge.retrieval.passages import Passage, best_first
from knowledge.text.document_names import words_of_name
from knowledge.text.identifiers import identifiers_in, whole_term
from knowledge.text.terms import terms_of

LEADERS = 3  # A named document must have one of this many best passages.
OTHER_YEAR_GAP = 15.0  # In final score. "Revenue was 9, against 8 in 2023" must not lead an answer about 2023.
MIN_JACCARD = 0.6  # Between the same clause of two documents.


def named_leader(passages: Sequence[Passage], lookup: Lookup) -> Passage | None:
    """Return the best passage of the document that the question picks by a proper name, if there is one."""
    leader = max(passages[:LEADERS], key=lambda each: sum(_weights(each, lookup).values()))
    return leader if any(name.written for name in lookup.names_of(leader.extraction_id)) else None


def without_siblings(passages: Sequence[Passage], leader: Passage, lookup: Lookup) -> list[Passage]:
    """Drop the passages of the leader's siblings. One that has the names itself only moves behind the leader."""
    weights = {each.extraction_id: _weights(each, lookup) for each in passages}
    names = weights[leader.extraction_id]
    proper = {name.term for name in lookup.names_of(leader.extraction_id) if name.written}
    clauses = [words_of(each) for each in passages if each.extraction_id == leader.extraction_id]
    asked = set(terms_of(lookup.query.text))
    siblings = {
        each.extraction_id
        for each in passages
        if _is_outnamed(weights[each.extraction_id], names, proper)
        and _has_own_name(each, leader)
        and (_has_same_title(each, leader, proper, asked) or _has_same_clause(each, clauses))
    }
    kept = []
    for each in passages:
        if each.extraction_id not in siblings:
            kept.append(each)
        elif proper <= weights[each.extraction_id].keys() | _terms_in(each):
            is_other_year = any(term.isdecimal() for term in proper - weights[each.extraction_id].keys())
            final = min(each.scores.final, leader.scores.final - (OTHER_YEAR_GAP if is_other_year else 1))
            kept.append(replace(each, scores=replace(each.scores, final=final)))
    return best_first(kept)


def _weights(passage: Passage, lookup: Lookup) -> dict[str, float]:
    return {name.term: name.weights[passage.extraction_id] for name in lookup.names_of(passage.extraction_id)}


def _is_outnamed(weights: dict[str, float], leading: dict[str, float], proper: set[str]) -> bool:
    """Return whether a document lacks one of the leader's proper names, and has no name that counts as much instead."""
    lacking = [leading[term] for term in proper - weights.keys()]
    return bool(lacking) and all(weight < max(lacking) / 4 for term, weight in weights.items() if term not in leading)


def _has_own_name(passage: Passage, leader: Passage) -> bool:
    """Return False for the general document beside a particular one: "Travel policy", beside "Travel policy, Spain"."""
    own, leading = (set(words_of_name(f"{each.path}\n{each.title}")) for each in (passage, leader))
    return not own < leading


def _has_same_title(passage: Passage, leader: Passage, proper: set[str], asked: set[str]) -> bool:
    """Return whether the titles agree but for names and numbers. One word, such as "policy", is seldom enough."""
    own, leading = ({term for term in terms_of(each.title) if _is_word(term)} for each in (passage, leader))
    shared = own & leading - proper
    is_telling = len(shared) > 1 or shared <= asked or own == leading
    return bool(shared) and is_telling and 2 * len(shared) >= len(leading - proper)


def _is_word(term: str) -> bool:
    return term.isalpha() and (len(term) > 2 or not term.isascii())


def _has_same_clause(passage: Passage, clauses: list[set[str]]) -> bool:
    words = words_of(passage)
    return any(len(words & other) >= MIN_JACCARD * len(words | other) for other in clauses)


def _terms_in(passage: Passage) -> set[str]:
    text = f"{passage.place}\n{passage.text}"
    return {*terms_of(text), *map(whole_term, identifiers_in(text))}
