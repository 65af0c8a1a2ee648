"""Splits text into sentences by offsets, so that a sentence is always an exact piece of its text."""

import re

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_ENDING = re.compile(r"""[.!?…]["'”’)\]]{0,3}(?P<gap>\s+)|[。！？][”」』）]?(?P<no_gap>\s*)""")
# Short forms that are usually followed by a capital or a number within the same sentence.
_ABBREVIATION = re.compile(
    r"""(?:^|[\s("“])(?:[^\W\d_]|(?:[^\W\d_]\.)+[^\W\d_]|Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|No|Nr|vs|cf|ca|bzw
    |[Aa]pprox|[Ff]ig|[Ss]ec|[Aa]rt|[Ee]xt|[Dd]ept|[Vv]ol|pp|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$""",
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"(?:\d{1,3}\.)*(?:\d{1,3}|[ivx]{1,4})")


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Return the ranges of the sentences in `text[start:end]`, without spaces around. None crosses a line."""
    spans = []
    for line in _LINE.finditer(text, start, len(text) if end is None else end):
        opening = line.start()
        for ending in _ENDING.finditer(text, *line.span()):
            if ending.end() < line.end() and _ends_sentence(text, opening, ending):
                spans.append((opening, ending.start(ending.lastgroup or 0)))
                opening = ending.end()
        spans.append((opening, line.end()))
    return spans


def _ends_sentence(text: str, opening: int, ending: re.Match[str]) -> bool:
    if ending.lastgroup == "no_gap":
        return True
    if text[ending.end()].islower():
        return False
    if not ending.group().startswith("."):
        return True
    before = text[max(opening, ending.start() - 16) : ending.start()]
    return not _ABBREVIATION.search(before) and not _LIST_NUMBER.fullmatch(before)
