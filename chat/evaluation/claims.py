"""What an answer claims, how it opens, and whether a text supports a claim."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markdown_it import MarkdownIt

from chat.checking.groundedness import verify
from chat.checking.statements import Statement, statements_in
from chat.text.cases import stance_of

_ONE_WORD_PARAGRAPH = re.compile(r"[^\w\n]*\w+[^\w\n]*\n\n")
_MARKUP = re.compile(r"\]\((?:<[^>]*>|[^\s)]*)\)|[\\*_`~|\[\]]")  # A link's address, or a sign.
_AUTOLINK = re.compile(r"<([^\s<>]+[:@][^\s<>]+)>")
_parser = MarkdownIt("js-default")


class Quote(NamedTuple):
    """A citation's quote, and the span of the answer that it is given for."""

    text: str
    claim_start: int
    claim_end: int

    def is_for(self, statement: Statement) -> bool:
        return self.claim_start < statement.end and statement.start < self.claim_end


@dataclass(frozen=True)
class Reply:
    """An answer as it is scored."""

    text: str  # Markdown without citation markers.
    quotes: Sequence[Quote] = ()
    stance: str = ""
    is_quoted: bool = False  # Then whatever is not cited is Ragsite's own wording, and claims nothing.

    @functools.cached_property
    def body_start(self) -> int:
        """Return the offset after a first paragraph that only says yes or no."""
        line = _ONE_WORD_PARAGRAPH.match(self.text)
        return line.end() if line and (self.stance or stance_of(line[0])) else 0

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    @functools.cached_property
    def claims(self) -> list[Statement]:
        """Return the sentences, rows and code blocks, without the stance, the headings and the lead-ins."""
        return [each for each in statements_in(self.text) if each.start >= self.body_start and self._is_claim(each)]

    @property
    def opening_end(self) -> int:
        """Return where the first cited statement or quotation ends, or the list that it is in; 0 if none is cited."""
        start = min((quote.claim_start for quote in self.quotes), default=len(self.text))
        if (first := next((claim for claim in self.claims if claim.end > start), None)) is None:
            return 0
        ends = [quote.claim_end for quote in self.quotes if quote.is_for(first)]
        return max(first.end, min(ends, default=0), _end_of_list(self.text, first.start))

    def is_supported(self, claim: Statement, evidence: str) -> bool:
        """Return whether the evidence supports one of the claims. No model reads code, or a verbatim quote."""
        if claim.is_code:
            return _is_verbatim(claim.words, evidence)
        is_copied = _is_verbatim(_without_markup(self.text[claim.start : claim.end]), _without_markup(evidence))
        return is_copied or verify(claim.words, evidence).is_supported

    def _is_claim(self, statement: Statement) -> bool:
        line_opening = self.text[statement.outer[0] : statement.start]
        if statement.is_lead_in or line_opening.lstrip().startswith("#"):
            return False
        is_cited = any(quote.is_for(statement) for quote in self.quotes)
        return is_cited or not (self.is_quoted or statement.words.endswith(":"))


def _without_markup(text: str) -> str:
    return _MARKUP.sub("", _AUTOLINK.sub(r"\1", text))


def _is_verbatim(text: str, evidence: str) -> bool:
    """Return whether the evidence has the text, spacing aside, and not just as a part of a longer clause."""
    pattern = r"\s+".join(map(re.escape, text.split()))
    return bool(pattern and re.search(rf"(?<![\w-])(?<!\w ){pattern}(?!\w)(?:(?<!\w)|(?! \w|[.,]\d))", evidence))


def _end_of_list(markdown: str, offset: int) -> int:
    """Return where the outermost list around this offset ends, or 0 if it is in none."""
    line = markdown.count("\n", 0, offset)
    for token in _parser.parse(markdown):
        if token.type.endswith("_list_open") and token.map and token.map[0] <= line < token.map[1]:
            return len("\n".join(markdown.split("\n")[: token.map[1]]))
    return 0
