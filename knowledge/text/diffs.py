"""Compares two texts line by line, and changed lines word by word."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

MAX_COMPARED_TOKENS = 5000  # Longer stretches are shown whole, as removed and added.


class Piece(NamedTuple):
    kind: str  # "same", "removed" or "added".
    text: str


@dataclass(frozen=True)
class Change:
    after: str  # The unchanged line before it.
    pieces: list[Piece]


def changes_between(old: str, new: str) -> list[Change]:
    before, after = ([line for line in text.split("\n") if line] for text in (old, new))
    stretches: list[list[int]] = []
    for step in Levenshtein.opcodes(before, after):
        if step.tag == "equal":
            continue
        if stretches and stretches[-1][1] == step.src_start and stretches[-1][3] == step.dest_start:
            stretches[-1][1::2] = step.src_end, step.dest_end
        else:
            stretches.append([step.src_start, step.src_end, step.dest_start, step.dest_end])
    return [
        Change(before[a - 1] if a else "", pieces_between("\n".join(before[a:b]), "\n".join(after[c:d])))
        for a, b, c, d in stretches
    ]


def pieces_between(old: str, new: str) -> list[Piece]:
    before, after = (re.findall(r"\s+|\w+(?:[.,]\d+)*|\S", text) for text in (old, new))
    if (
        max(len(before), len(after)) > MAX_COMPARED_TOKENS
        or Indel.normalized_similarity(old.split(), new.split()) < 0.4
    ):
        pieces = [Piece("removed", old), Piece("same", "\n" if old and new else ""), Piece("added", new)]
        return [piece for piece in pieces if piece.text]
    pieces = []
    for step in Levenshtein.opcodes(before, after):
        removed, added = "".join(before[step.src_start : step.src_end]), "".join(after[step.dest_start : step.dest_end])
        pieces += [Piece("same", added)] if step.tag == "equal" else [Piece("removed", removed), Piece("added", added)]
    return [piece for piece in pieces if piece.text]
