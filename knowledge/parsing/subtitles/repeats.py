"""Removes what rolling captions repeat: each of their cues shows the end of the one before again."""

from dataclasses import replace
from itertools import accumulate, pairwise

from knowledge.parsing.subtitles.cues import Cue

MAX_OVERLAP = 100  # Words.
MIN_OVERLAP = 3  # Unless whole lines are repeated.


def without_repeats(cues: list[Cue]) -> list[Cue]:
    """Return the cues without their repeats. In captions that do not roll, a speaker did say the words twice."""
    overlaps = [_overlap(before, after) for before, after in pairwise(cues)]
    repeating = [overlap for overlap in overlaps if overlap]
    if sum(repeating) < MIN_OVERLAP or 3 * len(repeating) < len(overlaps):
        return cues
    return list(filter(None, map(_without_opening, cues, [0, *overlaps])))


def _overlap(before: Cue, after: Cue) -> int:
    """Return how many words at the start of a cue repeat the end of the one before."""
    ending, opening = _words(before)[-MAX_OVERLAP:], _words(after)[:MAX_OVERLAP]
    whole_lines = set(accumulate(len(line.text.split()) for line in reversed(before)))
    counts = range(min(len(ending), len(opening)), 0, -1)
    return next((n for n in counts if (n >= MIN_OVERLAP or n in whole_lines) and ending[-n:] == opening[:n]), 0)


def _words(cue: Cue) -> list[tuple[str, str]]:
    return [(line.voice, word) for line in cue for word in line.text.split()]


def _without_opening(cue: Cue, count: int) -> Cue:
    rest = []
    for line in cue:
        words = line.text.split()
        if words[count:]:
            rest.append(replace(line, text=" ".join(words[count:])))
        count = max(count - len(words), 0)
    return rest
