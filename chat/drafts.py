"""An answer as it stands at one moment. Writers yield a series of these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cite:
    number: int  # As shown in the text.
    source: int  # Index into the passages that the writer was given.
    start: int  # Of the quote, in the extraction's text.
    end: int
    claim_start: int  # In the draft's text.
    claim_end: int


@dataclass(frozen=True)
class Draft:
    """Markdown with `[n]` markers. A last draft with no text means that the sources hold no answer."""

    text: str = ""
    citations: tuple[Cite, ...] = ()
    notice: str = ""

    def with_text(self, text: str) -> "Draft":
        return Draft(self.text + text, self.citations, self.notice)

    def with_citation(self, source: int, start: int, end: int, claim: tuple[int, int]) -> "Draft":
        """Adds a marker. Numbers count up in reading order, one for each distinct quote."""
        numbers = {(cite.source, cite.start, cite.end): cite.number for cite in self.citations}
        cite = Cite(numbers.get((source, start, end), len(numbers) + 1), source, start, end, *claim)
        if cite in self.citations:
            return self
        gap = "" if self.citations and self.citations[-1].claim_end == cite.claim_end else " "
        return Draft(f"{self.text}{gap}[{cite.number}]", (*self.citations, cite), self.notice)
