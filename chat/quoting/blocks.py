"""A block: a piece of a document that can stand as an answer."""

from dataclasses import dataclass
from functools import cached_property

from knowledge.retrieval.passages import Passage
from knowledge.text.blocks import TABLE_KINDS, Kind, Mark, MarkKind
from knowledge.text.layout import Span
from knowledge.text.surroundings import Surroundings
from knowledge.text.tables import CELL_SEPARATOR

Spans = tuple[Span, ...]
_LANGUAGES = dict.fromkeys(["sh", "bash", "shell", "zsh", "console", "powershell"], "Command")


def is_step(span: Span) -> bool:
    return span.kind == Kind.ITEM and bool(span.label)


@dataclass(frozen=True, eq=False)
class Block:
    """A paragraph or some of its sentences, a list or some of its items, a table's rows, or code."""

    source: int
    passage: Passage
    surroundings: Surroundings
    body: Spans
    lead_in: Spans = ()  # What introduces it: a sentence, a table's header, the item that it is nested in.
    qualifiers: Spans = ()  # Its warnings and exceptions.
    procedure: Spans = ()  # All the steps, with their lead-in, if it is only some of them.

    @property
    def start(self) -> int:
        return self.body[0].start

    @property
    def end(self) -> int:
        return self.body[-1].end

    @property
    def spans(self) -> Spans:
        return (*self.lead_in, *self.body)

    @cached_property
    def text(self) -> str:
        """The words for a model to read. A table's row is given as `name: value` pairs, which they read better."""
        lines, names = [], self._column_names()
        for span in self.spans:
            if span.kind == Kind.CODE:
                lines.append(
                    f"{_LANGUAGES.get(span.label, span.label.upper()) or 'Code'}: {self.surroundings.text_of(span)}"
                )
            elif span.kind not in TABLE_KINDS or (span.kind == Kind.HEADER_ROW and self.body[-1] == span):
                lines.append(self.surroundings.text_of(span))
            elif span.kind == Kind.ROW:
                cells = zip([*names, *[""] * len(span.cell_lengths)], self.cells(span), strict=False)
                lines.append(
                    ", ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell).rstrip(".") + "."
                )
        return "\n".join(lines)

    @property
    def placed_text(self) -> str:
        return f"{self.passage.place}. {self.text}"

    @property
    def acts(self) -> bool:
        """Whether it gives a command or steps."""
        return self.has(Kind.CODE) or any(map(is_step, self.spans))

    def marks(self, kind: MarkKind) -> list[Mark]:
        return [mark for mark in self.surroundings.marks if mark.kind == kind and self.start <= mark.start < self.end]

    def has(self, kind: Kind) -> bool:
        return any(span.kind == kind for span in self.body)

    def cells(self, row: Span) -> list[str]:
        cells = [self.surroundings.text_between(*cell) for cell in row.cell_ranges()]
        return cells or self.surroundings.text_of(row).split(CELL_SEPARATOR)

    def header_out_of_reach(self) -> list[str]:
        """Return the header of a table that starts too far above to be in the surroundings."""
        is_needed = self.has(Kind.ROW) and not any(span.kind == Kind.HEADER_ROW for span in self.spans)
        return self.passage.table_header.split(CELL_SEPARATOR) if is_needed and self.passage.table_header else []

    def overlap(self, other: "Block") -> float:
        """Return the share of the shorter block that the other has too."""
        if self.passage.extraction_id != other.passage.extraction_id:
            return 0.0
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) / min(self.end - self.start, other.end - other.start)

    def _column_names(self) -> list[str]:
        header = next((span for span in self.spans if span.kind == Kind.HEADER_ROW), None)
        return self.cells(header) if header else self.header_out_of_reach()
