"""Finds the dates that a document states for itself, as against those that it merely mentions."""

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

from knowledge.text.blocks import Block, Kind
from knowledge.text.dates import WrittenDate, date_at_start
from ragsite.text import clean_line

OPENING_BLOCKS, CLOSING_BLOCKS = 20, 5  # Where a document's own particulars stand.
MAX_BLOCKS = 2000  # Searched for statements.
MAX_LINE = 1000


class Meaning(IntEnum):
    """What a date is for. Of the first four, the lowest that a document states is its effective date."""

    EFFECTIVE = 0
    UPDATED = 1
    ISSUED = 2
    DATED = 3
    REVIEW = 4


_LABELS = {
    Meaning.EFFECTIVE: r"""(?:policy\ )?effective(?:\ (?:date|from|as\ of|as\ from|since|on))?|date\ effective
        |with\ effect\ from|in\ (?:effect|force)(?:\ (?:from|since|as\ of))?|valid\ (?:from|as\ of)|applies\ from
        |takes\ effect(?:\ on)?|commencement\ date|date\ of\ (?:effect|commencement)
        |g[üu]ltig\ (?:ab|seit)|in\ kraft\ (?:ab|seit)|inkrafttreten|date\ d['’](?:effet|entrée\ en\ vigueur)
        |(?:entrée\ )?en\ vigueur\ (?:le|au|depuis\ le|à\ (?:partir|compter)\ du)|(?:fecha\ de\ )?entrada\ en\ vigor
        |(?:vigente|en\ vigor|em\ vigor|válid[oa])\ (?:desde|a\ partir\ del?)|in\ vigore\ dal|geldig\ vanaf|ingangsdatum
        |obowiązuje\ od|действует\ с|вступает\ в\ силу\ с""",
    Meaning.UPDATED: r"""(?:last\ )?(?:updated?|revised|modified|amended)(?:\ (?:on|at|date|time))?|lastmod
        |revision\ date|date\ (?:revised|updated|modified)|stand|(?:zuletzt\ )?(?:aktualisiert|geändert)(?:\ am)?
        |letzte\ änderung|(?:dernière\ )?mise\ à\ jour(?:\ le)?
        |última\ (?:actualización|atualização)|ultimo\ aggiornamento""",
    Meaning.ISSUED: r"""(?:issued|published|adopted|approved)(?:\ (?:on|at|date|time))?
        |(?:issue|publication|publish|approval)\ date|date\ (?:of\ )?(?:issued?|published|publication|approved)""",
    Meaning.DATED: r"dated?|datum|fecha",
    Meaning.REVIEW: r"""next\ review(?:\ (?:date|due|on|by))?|review\ (?:date|by|due(?:\ date)?)|due\ for\ review
        |date\ of\ next\ review|to\ be\ reviewed(?:\ (?:by|on))?|nächste\ (?:über)?prüfung|prochaine\ révision
        |próxima\ revisión""",
}
_LABEL = "|".join(f"(?P<{meaning.name}>{labels})" for meaning, labels in _LABELS.items())
_WHOLE_LABEL = re.compile(rf"(?:{_LABEL})\s*:?", re.I | re.VERBOSE)
# A label opens a line, or a part of one, as in "Version 3 · Effective 1 March 2025".
_LABELLED = re.compile(
    rf"""(?:^|[.;,|·•–—(\[]\s*|\ -\ |(?<=\d)\ |(?P<run_on>\ (?=(?-i:[A-Z])[a-z ]{{3,24}}:)))
    (?P<label>{_LABEL})(?P<colon>\s*[:|–—-]\s*|\s+)(?=\w)""",
    re.I | re.VERBOSE,
)
_SENTENCE = re.compile(
    r"""(?P<label>\b(?:this|these)\ (?:[\w-]+\ ){0,3}?
        (?:polic(?:y|ies)|procedures?|document|agreement|contract|handbook|manual|guidelines?|guide|rules|regulations
        |terms(?:\ and\ conditions)?|standard|code|notice|version|edition|amendment|plan|schedule|list)
        (?:\ \([^()]{1,40}\))?\ (?:(?:is|are|shall|will|becomes?|became|be)\ ){0,2}
        (?:effective|valid|in\ (?:effect|force)|(?:takes?|took)\ effect|(?:comes?|came|enters?)\ into\ (?:effect|force)
        |appl(?:y|ies)(?=\ from)|(?:made(?:\ and\ entered\ into)?|entered\ into|dated)(?:\ and\ effective)?)
        (?:\ (?:on|from|as\ of|as\ from|since))?)\ (?=\w)""",
    re.I | re.VERBOSE,
)
_ANOTHER_FIELD = re.compile(r": (?!.*\b(?:original|previous|prior|first|next|old)$)[^:]+$", re.I)
_ENDS_STATEMENT = re.compile(r"\s*(?:$|[.;|·•–—()\[\]]|-\s|[T ]?\d\d?:\d\d|(?:by|at|to|until|г)\b|,?\s*[\w ]{1,24}:)")


@dataclass(frozen=True)
class Statement:
    meaning: Meaning
    written: WrittenDate
    words: str  # The label and the date.
    is_prominent: bool = True  # It stands where a document's particulars do.


@dataclass(frozen=True)
class StatedDates:
    effective: datetime.date | None = None
    evidence: str = ""  # The words that state it or, with no date, those that are ambiguous.
    review: datetime.date | None = None


def meaning_of(label: str) -> Meaning | None:
    match = _WHOLE_LABEL.fullmatch(label)
    return _meaning_in(match) if match else None


def stated_dates(blocks: Sequence[Block], properties: Mapping[str, str], today: datetime.date) -> StatedDates:
    """Return the document's own dates. Its properties, under names in plain words, go before its text."""
    sources = [list(_in_properties(properties)), list(_in_blocks(blocks))]

    def stated(meaning: Meaning) -> list[Statement]:
        found = ([each for each in statements if each.meaning == meaning] for statements in sources)
        return next((statements for statements in found if any(each.is_prominent for each in statements)), [])

    reviews = {each.written.last_day for each in stated(Meaning.REVIEW)}
    review = reviews.pop() if len(reviews) == 1 else None
    for meaning in (Meaning.EFFECTIVE, Meaning.UPDATED, Meaning.ISSUED, Meaning.DATED):
        if not (statements := stated(meaning)):
            continue
        days = {each.written.date for each in statements}
        if days == {None}:
            return StatedDates(None, statements[0].words, review)
        days -= {None}
        if len(days) > 1:  # Each is the date of a part, such as a clause or an entry.
            break
        first = next(each for each in statements if each.written.date)
        # Nothing was written in the future, so such a date is that of an event.
        if meaning == Meaning.EFFECTIVE or (first.written.date or today) <= today:
            return StatedDates(first.written.date, first.words, review)
    return StatedDates(review=review)


def _in_properties(properties: Mapping[str, str]) -> Iterator[Statement]:
    for name, value in properties.items():
        if (meaning := meaning_of(name)) is not None and (written := date_at_start(value)):
            yield Statement(meaning, written, f"{name.capitalize()}: {value[: written.length]}")


def _in_blocks(blocks: Sequence[Block]) -> Iterator[Statement]:
    blocks = [block for block in blocks if block.kind not in (Kind.CODE, Kind.PICTURE)]
    closing = max(len(blocks) - CLOSING_BLOCKS, 0)
    sections = has_prose = 0
    for index in chain(range(min(closing, MAX_BLOCKS)), range(closing, len(blocks))):
        block, is_opening = blocks[index], index < OPENING_BLOCKS
        sections += block.kind == Kind.HEADING and has_prose
        for line in _lines_of(blocks, index):
            if not re.search(r"\d\d", line):
                continue
            for statement in _in_line(line, opens_text=not has_prose and block.kind == Kind.PARAGRAPH):
                # Under a later heading, "Effective from…" is about that section.
                is_own = (is_opening and not sections) or (index >= closing and statement.meaning != Meaning.DATED)
                is_own &= statement.meaning != Meaning.EFFECTIVE or not sections or _is_particular(blocks, index)
                is_own |= statement.is_prominent or (is_opening and _is_particular(blocks, index))
                yield Statement(statement.meaning, statement.written, statement.words, is_own)
        has_prose |= block.kind in (Kind.PARAGRAPH, Kind.ITEM) and bool(
            re.search(r"(?:\S+ ){6}\S+[.!?]", block.text[:500])
        )


def _is_particular(blocks: Sequence[Block], index: int) -> bool:
    """Return whether the block is in a section about the document itself."""
    above = next(
        (each.text for each in reversed(blocks[max(index - 12, 0) : index + 1]) if each.kind == Kind.HEADING), ""
    )
    return bool(re.search(r"document (?:control|information|details)|about this|effective date|version", above, re.I))


def _lines_of(blocks: Sequence[Block], index: int) -> list[str]:
    """Return a block's lines. A label in a heading, a cell or a header over one row is joined to its value."""
    block, (following, after) = blocks[index], [*blocks[index + 1 : index + 3], None, None][:2]
    if not block.cells:
        if (
            following
            and len(block.text) < 40
            and meaning_of(re.sub(r"^[\d. ]+", "", clean_line(block.text))) is not None
        ):
            return [f"{re.sub(r'^[0-9. ]+|:$', '', clean_line(block.text))}: {clean_line(following.text[:MAX_LINE])}"]
        return [clean_line(line[:MAX_LINE]) for line in block.text.removeprefix("- ").split("\n")[:50]]
    cells = [clean_line(cell.text[:MAX_LINE]) for cell in block.cells[:12]]
    lines = [" | ".join(filter(None, cells))]
    if block.kind == Kind.HEADER_ROW and following and following.cells and not (after and after.kind == Kind.ROW):
        pairs = zip(cells, following.cells, strict=False)
        lines += [
            f"{name}: {clean_line(cell.text)}" for name, cell in pairs if meaning_of(name) not in (None, Meaning.DATED)
        ]
    return lines


def _in_line(line: str, opens_text: bool) -> Iterator[Statement]:
    """Yield the line's statements. Only a sentence about the whole document is prominent wherever it stands."""
    for match in _SENTENCE.finditer(line):
        if written := date_at_start(line[match.end() :]):
            is_signed = re.search(r"(?:made|entered into|dated)(?: on| as of)?$", match["label"], re.I)
            meaning = Meaning.ISSUED if is_signed else Meaning.EFFECTIVE
            yield Statement(meaning, written, line[match.start() : match.end() + written.length])
    for match in _LABELLED.finditer(line):
        if not (written := date_at_start(line[match.end() :])):
            continue
        meaning, end = _meaning_in(match), match.end() + written.length
        # Lines of `Name: value` may have been joined into one, but "Due Date:" is no "Date:".
        if match["run_on"] and (meaning == Meaning.DATED or not _ANOTHER_FIELD.search(line[: match.start()])):
            continue
        # "Effective 1 March, parking is free" dates a notice that opens with it, and elsewhere only one rule.
        announces = opens_text and meaning == Meaning.EFFECTIVE and match.start() == 0
        follows_sentence = re.search(r"(?:\S+ ){6}\S+$", line[: match.start()].rpartition("|")[2]) and ":" not in line
        is_about_a_row = match[0].startswith("|") and not match["colon"].strip()
        if (announces or _ENDS_STATEMENT.match(line, end)) and not (follows_sentence or is_about_a_row):
            words = line[match.start("label") : end].replace(" | ", ": ").replace("::", ":")
            yield Statement(meaning, written, words, is_prominent=False)


def _meaning_in(match: re.Match[str]) -> Meaning:
    return next(meaning for meaning in Meaning if match[meaning.name])
