"""Finds the remedy for a pasted error or alert: what a document says after it gives that very message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice

from chat.quoting.blocks import Block
from chat.quoting.cutting import blocks_in_section
from chat.quoting.questions import asks_yes_or_no
from knowledge.text.blocks import Kind
from knowledge.text.identifiers import identifiers_in, is_code, whole_term, words_of
from knowledge.text.terms import terms_of
from ragsite.inference import judge

MIN_RUN = 4  # Words in a row that the message and a block must share, or three that make a whole heading.
MAX_COMPARED = 6  # Blocks after the message.
LATER_PENALTY = 0.3  # In log-odds for each block further on.
_MACHINE_MADE = re.compile(
    r"""\b(?:ERROR|FATAL|PANIC|CRITICAL|WARN(?:ING)?|FIRING|ALERT|Traceback)\b | \w(?:Error|Exception)\b
    | (?i:\b(?:error|fatal|panic|exception|alert)(?:\ \S+)?:) | \b\d\d:\d\d:\d\d\b""",
    re.VERBOSE,
)
_ASKS_FOR_ELSE = re.compile(r"\b(?:who|whom|when|how (?:often|many|much|long))\b[^\n.:]*\?", re.I)
_ASKING = re.compile(r"\b(?:what|which|who|when|where|why|how)\b", re.I)
_REPORTS = re.compile(r"\b(?:show|display|say|report|gives|giving|get|got|seeing|error|fault|code)", re.I)
_PROMPT = "Passage: {text}\nDoes the passage say what to do to fix the problem?\nOPTIONS:\n- yes\n- no"


def remedy_for(question: str, blocks: Sequence[Block]) -> Block | None:
    """Return the block that says what to do, if the question holds a message that one of these blocks gives."""
    if row := _row_for_code(question, blocks):
        return row
    is_bare_name = any(is_code(name) and 2 * len(name) > len(question) for name in identifiers_in(question))
    if not (_MACHINE_MADE.search(question) or is_bare_name) or _ASKS_FOR_ELSE.search(question):
        return None
    message = words_of(question)
    matched = max(blocks, key=lambda block: _match(message, block), default=None)
    if matched is None or not _match(message, matched):
        return None
    if matched.has(Kind.ROW):
        return matched
    following = list(islice(_following(matched, message), MAX_COMPARED))
    if len(following) < 2 or not judge.can_read(following[0].text):
        return next(iter(following), None)
    odds = judge.log_odds([_PROMPT.format(text=block.placed_text) for block in following])
    return following[max(range(len(odds)), key=lambda index: odds[index] - LATER_PENALTY * index)]


def _row_for_code(question: str, blocks: Sequence[Block]) -> Block | None:
    """Return the only row that opens with a code which the text reports, as in "the display shows E-17"."""
    if "?" in question or _ASKING.search(question) or asks_yes_or_no(question):
        return None
    codes = {whole_term(name) for name in identifiers_in(question) if is_code(name)}
    rows = [block for block in blocks if block.has(Kind.ROW) and whole_term(block.cells(block.body[0])[0]) in codes]
    return rows[0] if len(rows) == 1 and _REPORTS.search(question) else None


def _match(message: list[str], block: Block) -> int:
    """Return the most words in a row that the message shares with the block or a heading above it, if enough."""
    names = [words_of(name) for name in (block.passage.title, *block.passage.headings)]
    runs = [run for name in names if (run := _run(message, name)) >= min(MIN_RUN, max(len(name), MIN_RUN - 1))]
    own = _run(message, words_of(block.text))
    # In prose, a few common words may be in the same order by chance.
    is_quoted = block.has(Kind.CODE) or block.has(Kind.ROW) or 2 * own >= sum(word.isalpha() for word in message)
    return max([own if own >= MIN_RUN and is_quoted else 0, *runs])


def _run(one: list[str], other: list[str]) -> int:
    return SequenceMatcher(None, one, other, autojunk=False).find_longest_match().size


def _following(matched: Block, message: list[str]) -> Iterator[Block]:
    """Yield what is said about the message: in its section and those below it, or else in the next one."""
    passage, surroundings, known = matched.passage, matched.surroundings, set(terms_of(" ".join(message)))

    def adds_something(block: Block) -> bool:
        body = " ".join(map(surroundings.text_of, block.body))
        is_echo = block.has(Kind.CODE) and _run(message, words_of(body)) >= MIN_RUN
        return not is_echo and len(set(terms_of(block.text)) - known) > 1

    is_title = _run(message, words_of(passage.title)) >= MIN_RUN - 1
    is_heading = is_title or any(_run(message, words_of(name)) >= MIN_RUN - 1 for name in passage.headings)
    own = [block for block in blocks_in_section(matched.source, passage) if is_heading or block.start >= matched.start]
    yield from (found := list(filter(adds_something, own)))
    headings = [span for span in surroundings.spans if span.kind == Kind.HEADING]
    level = next((span.level for span in reversed(headings) if span.end <= passage.start), 0)
    for heading in (span for span in headings if span.start >= passage.end):
        if found and heading.level <= level and not is_title:
            return
        above = passage.headings if heading.level > level else passage.headings[:-1]
        section = replace(passage, start=heading.end, end=heading.end, headings=(*above, surroundings.text_of(heading)))
        yield from (more := list(filter(adds_something, blocks_in_section(matched.source, section))))
        found += more
