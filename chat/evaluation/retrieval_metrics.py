"""Retrieval metrics: recall, MRR, nDCG, and context precision and recall. docs/evaluation.md defines each."""

import functools
import math
import posixpath
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from chat.text.cases import Case

DEPTH = 10


class Retrieved(NamedTuple):
    path: str
    text: str


def holds(text: str, quotation: str) -> bool:
    return bool(_letters(quotation)) and _letters(quotation) in _letters(text)


def names_of(path: str) -> set[str]:
    """Return the path and its file name, with and without the extension, casefolded."""
    whole = {path.casefold(), posixpath.basename(path.casefold())}
    return whole | {posixpath.splitext(name)[0] for name in whole}


def is_named(path: str, name: str) -> bool:
    return name.casefold() in names_of(path)


def retrieval_metrics(case: Case, ranked: Sequence[Retrieved], given: int) -> dict[str, float]:
    """Score a ranking whose first `given` passages went to the writer. A case with no labels gets no metrics."""
    needed = len(case.evidence or case.documents)
    if not (needed and case.is_answerable):
        return {}
    met = [_matched_labels(case, each) for each in ranked]
    # Judged by document, several passages of one document take one place.
    by_document = {each.path: found for each, found in zip(ranked, met, strict=True)}
    places = met if case.evidence else list(by_document.values())
    firsts: dict[int, int] = {}
    for rank, found in enumerate(places[:DEPTH], 1):
        firsts = dict.fromkeys(found, rank) | firsts
    gain = sum(1 / math.log2(rank + 1) for rank in firsts.values())
    relevant = [rank for rank, found in enumerate(met[:given], 1) if found]
    return {
        **{f"recall@{k}": sum(rank <= k for rank in firsts.values()) / needed for k in (1, 5, DEPTH)},
        "mrr": 1 / min(firsts.values(), default=math.inf),
        "ndcg@10": min(gain / sum(1 / math.log2(rank + 2) for rank in range(min(needed, DEPTH))), 1),
        "context_precision": sum(n / rank for n, rank in enumerate(relevant, 1)) / max(len(relevant), 1),
        "context_recall": len(set().union(*met[:given])) / needed,
    }


def _matched_labels(case: Case, passage: Retrieved) -> set[int]:
    if case.evidence:
        return {index for index, quotation in enumerate(case.evidence) if _overlaps(passage.text, quotation)}
    return {index for index, name in enumerate(case.documents) if is_named(passage.path, name)}


def _overlaps(text: str, quotation: str) -> bool:
    """Return whether the text holds the quotation, or half of one that is longer than a passage or spans two."""
    letters = _letters(quotation)
    pieces = [letters[start : start + 40] for start in range(0, len(letters) - 39, 40)]
    found = sum(piece in _letters(text) for piece in pieces)
    return holds(text, quotation) or (len(pieces) > 2 and found * 80 >= min(len(letters), len(_letters(text))) > 80)


@functools.lru_cache(maxsize=256)
def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
