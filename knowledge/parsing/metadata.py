"""What a document says about itself: its title, its dates and its owner."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

from knowledge.parsing.formats import Format
from knowledge.parsing.reading import Reading
from knowledge.parsing.titles import title_of


@dataclass
class Metadata:
    title: str
    effective_date: datetime.date | None = None  # Only where the document states it beyond doubt.
    date_evidence: str = ""  # The words that state it, such as "Effective from 1 March 2025".
    review_date: datetime.date | None = None  # When the next review is due.
    properties: dict[str, str] = field(default_factory=dict)  # Those to show with a citation, such as its owner.


def describe(reading: Reading, path: Path, filename: str, file_format: Format) -> Metadata:
    """Return the file's metadata."""
    return Metadata(title_of(reading, filename))
