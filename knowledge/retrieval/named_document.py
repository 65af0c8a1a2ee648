"""Puts first the document that a question picks by name, and the others of its form last."""

from collections.abc import Callable
from dataclasses import replace

from knowledge.models import Chunk
from knowledge.retrieval.lookups import Lookup
from knowledge.retrieval.passages import Passage, Scores, best_first
from knowledge.retrieval.siblings import without_siblings
from knowledge.text.terms import terms_of

WITHIN_DOCUMENT = 8  # Passages of a named document that are reranked again.

SearchWithin = Callable[[int, str], list[Passage]]  # Takes an extraction's id and a question.


def led_by_named_document(
    passages: list[Passage], leader: Passage, lookup: Lookup, candidates: list[int], search_within: SearchWithin
) -> list[Passage]:
    kept = without_siblings(passages, leader, lookup)
    ids = {each.chunk_id for each in kept}
    siblings = [each for each in passages if each.chunk_id not in ids]
    if siblings or _crowds_out_namesakes(passages, leader, candidates):
        kept = _ranked_by_the_rest(kept, leader, lookup, search_within)
    shift = min(kept[-1].scores.final - 1 - siblings[0].scores.final, 0) if siblings else 0
    last = (replace(each.scores, final=each.scores.final + shift) for each in siblings)
    return [
        *kept,
        *(replace(each, scores=scores, is_sibling=True) for each, scores in zip(siblings, last, strict=True)),
    ]


def _ranked_by_the_rest(kept: list[Passage], leader: Passage, lookup: Lookup, search: SearchWithin) -> list[Passage]:
    """Rank the named document's passages by the question without the names, which would favour its opening."""
    named = leader.extraction_id
    # A writer must see that "Annual report" is the one that the question asks about.
    names, rest = lookup.names_beyond(named, leader.title), lookup.without_names(named)
    kept = [replace(each, names=names) if each.extraction_id == named else each for each in kept]
    if sum(each.extraction_id == named for each in kept) == 1 or not terms_of(rest) or not (own := search(named, rest)):
        return kept
    shift, before = leader.scores.final - own[0].scores.final, {each.chunk_id: each.scores for each in kept}
    own = [_rescored(replace(each, names=names), before.get(each.chunk_id, each.scores), shift) for each in own]
    return best_first([*own, *(each for each in kept if each.extraction_id != named)])


def _crowds_out_namesakes(passages: list[Passage], leader: Passage, candidates: list[int]) -> bool:
    """Return whether the leader's document has all the best passages, and another candidate has its title."""
    if any(each.extraction_id != leader.extraction_id for each in passages[:WITHIN_DOCUMENT]):
        return False
    others = Chunk.objects.filter(pk__in=candidates).exclude(extraction=leader.extraction_id)
    return others.filter(extraction__title=leader.title).exists()


def _rescored(passage: Passage, before: Scores, shift: float) -> Passage:
    """Shift the final score. Refusals rest on the models' scores, so each stays the better of the two searches'."""
    now = passage.scores
    vector, rerank = (
        max((score for score in pair if score is not None), default=None)
        for pair in ((before.vector, now.vector), (before.rerank, now.rerank))
    )
    return replace(passage, scores=replace(before, vector=vector, rerank=rerank, final=now.final + shift))
