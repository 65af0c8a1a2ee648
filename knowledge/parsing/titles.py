"""Chooses a document's title."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from knowledge.parsing.reading import Reading
from knowledge.text.blocks import Block, Kind
from ragsite.text import clean_line, shorten

MAX_TITLE_LENGTH = 200
OPENING_BLOCKS = 30

_PRINTED_BY = re.compile(r"Microsoft (?:Office )?(?:Word|PowerPoint|Excel|Outlook) - ", re.I)
_FILE_NAME = re.compile(r".*\.(?:do[ct][xm]?|xl[st][xm]?|pp[ts][xm]?|od[tsp]|pdf|rtf|txt|html?|indd|dvi|tex|qxd)", re.I)
# What programs call a new file, sheet or slide.
_PLACEHOLDER = re.compile(
    r"""(?:new\ |untitled\ |blank\ |(?:microsoft\ )?(?:word|powerpoint|excel)[ -])?
    (?:untitled|unnamed|unknown|unspecified|anonymous|none|null|no\ title|no\ subject|title|doc|do[ck]umento?|page
    |(?:work|spread)?sheet|(?:work)?book|tabelle|table|feuil(?:le)?|hoja|foglio|blad|planilha|arkusz|лист|mappe
    |classeur|libro|slide|folie|diapositive|pr[eäé]sentation|unbenannt|sans\ titre|sin\ título|scan|img|image|export
    |download|upload|data|file|about:blank|click\ to\ (?:add|edit)\ [a-z ]+|cover|(?:table\ of\ )?contents)?
    [\W\d_]*""",
    re.I | re.VERBOSE,
)


def title_of(reading: Reading, stored: str, filename: str, is_workbook: bool) -> str:
    """Return the first that says something of: the title that the text states, the stored one, and the file's name."""
    blocks = [block for block in reading.blocks if block.plain_text.strip()]
    stored, named = _without_program(stored), title_from_filename(filename)
    if is_workbook:  # Its headings are the names of its sheets.
        candidates = [stored, named, *(block.text for block in blocks[:2] if len(block.text) <= MAX_TITLE_LENGTH)]
    else:
        # A stored title often comes from the template, or from the document that this one was copied from.
        is_borne_out = _words(stored) <= _words(" ".join(block.plain_text for block in blocks[:OPENING_BLOCKS]))
        stated = [_without_program(reading.title), _opening_heading(blocks)]
        candidates = [*stated, stored if is_borne_out else "", named, stored]
    title = next((each for each in candidates if not _PLACEHOLDER.fullmatch(clean_line(each).strip("()[] "))), None)
    return shorten(title or (filename if is_workbook else named), MAX_TITLE_LENGTH)


def title_from_filename(filename: str) -> str:
    stem = _PRINTED_BY.sub("", PurePosixPath(filename).stem)
    stem = PurePosixPath(stem).stem if _FILE_NAME.fullmatch(stem) else stem
    words = stem.replace("_", " ") if " " in stem else stem.replace("_", " ").replace("-", " ")
    title = shorten(words, MAX_TITLE_LENGTH) or filename
    return title[:1].upper() + title[1:]


def _without_program(title: str) -> str:
    """Return "Travel policy" for "Microsoft Word - Travel_policy.docx"."""
    title = _PRINTED_BY.sub("", clean_line(title))
    return title_from_filename(title.rpartition("\\")[2]) if _FILE_NAME.fullmatch(title) else title


def _opening_heading(blocks: Sequence[Block]) -> str:
    """Return a heading near the start if it outranks all the others, else ""."""
    if not any(block.kind == Kind.HEADING for block in blocks[:3]):
        return ""
    first, *others = (block for block in blocks if block.kind == Kind.HEADING)
    return first.text if all(first.level < block.level for block in others) else ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
