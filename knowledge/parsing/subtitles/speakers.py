"""Finds who speaks each line, from WebVTT's voices or from a "Name:" before the words."""

import re
from collections import Counter
from dataclasses import replace

from knowledge.parsing.subtitles.cues import Cue, Line

MOSTLY = 0.6  # Meeting programs name the speaker of nearly every cue; subtitles only where the speaker changes.
_NEW_SPEAKER = re.compile(r">>+ ?|[-–] (?!\d)|-(?=[^\W\d])")
_PREFIX = re.compile(r"\[?([^\s:：\[\]][^:：\[\]!?]{0,79}?)\]? ?(?::(?: |$)|：)")
_ENDED = re.compile(r"""[.!?…。！？\])♪]["'”’」]?$""")
_NOT_A_NAME = re.compile(
    r"(?:note|warning|caution|danger|important|remember|reminder|tip|hint|example|question|answer|first|second|third"
    r"|next|then|finally|step|part|chapter|option|rule|item|summary|agenda|action|decision|update|error|result)"
    r"(?: (?:\d+|one|two|three|items?|steps?|notes?|points?))?",
    re.I,
)
_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al", "of"}


def turns_of(cues: list[Cue]) -> list[tuple[str, list[Line]]]:
    """Return the lines by turn, each with its speaker or ""."""
    has_voices = any(line.voice for cue in cues for line in cue)
    names = set() if has_voices else _names_in(cues)
    named = sum(bool(cue[0].voice) or _prefix(cue[0]) in names for cue in cues)
    turns: list[tuple[str, list[Line]]] = [("", [])]
    for cue in cues:
        for line in cue:
            speaker, lines = turns[-1]
            change = _NEW_SPEAKER.match(line.text)
            name, text = line.voice, line.text[change.end() if change else 0 :]
            if _prefix(line) in names:
                name, text = _prefix(line), _PREFIX.sub("", text, count=1)
            # Where speakers are always named, a new sentence without a name is an unknown person's.
            is_unknown = line is cue[0] and named >= MOSTLY * len(cues) and lines and _ENDED.search(lines[-1].text)
            if (name != speaker) if name else (change or (speaker and is_unknown)):
                turns.append((name, []))
            if text:
                turns[-1][1].append(replace(line, text=text))
    return [(speaker, lines) for speaker, lines in turns if lines]


def _names_in(cues: list[Cue]) -> set[str]:
    """Return the prefixes that are names of speakers, rather than the start of a sentence with a colon in it."""
    labelled = [(name, line) for cue in cues for line in cue if (name := _prefix(line))]
    counts = Counter(name for name, _ in labelled)
    openers = [name for cue in cues if (name := _prefix(cue[0]))]
    # A speaker's words start a sentence; those after "One thing:" do not.
    starters = {name for name, line in labelled if not _PREFIX.sub("", line.text, count=1)[:1].islower()}
    has_labels = bool(cues) and bool(_prefix(cues[0][0]))
    names = {
        name
        for name, count in counts.items()
        if _looks_like_name(name) and (name.isupper() or count > 1 or (has_labels and name in starters))
    }
    if len(openers) >= MOSTLY * len(cues) and len(cues) > 1:  # In a meeting, people call themselves anything.
        names |= {name for name in openers if counts[name] > 1 or name in starters or _looks_like_name(name)}
    return names


def _prefix(line: Line) -> str:
    change = _NEW_SPEAKER.match(line.text)
    prefix = _PREFIX.match(line.text, change.end() if change else 0)
    return prefix[1] if prefix and any(map(str.isalpha, prefix[1])) and not _NOT_A_NAME.fullmatch(prefix[1]) else ""


def _looks_like_name(prefix: str) -> bool:
    """Return whether it is a few capitalised words, or two that are a role, such as "Finance lead"."""
    words = [word for word in re.sub(r"\(.*\)", "", prefix).split() if word not in _PARTICLES]
    capitalised = [not word[0].islower() for word in words]
    return 0 < len(words) <= 4 and capitalised[0] and (all(capitalised) or len(words) == 2)
