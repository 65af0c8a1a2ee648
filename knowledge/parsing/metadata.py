"""What a document says about itself: its title, its dates and its properties."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing.formats import Format
from knowledge.parsing.properties import for_readers, stored_properties, under_plain_names
from knowledge.parsing.reading import Reading
from knowledge.parsing.stated_dates import stated_dates
from knowledge.parsing.titles import title_of
from knowledge.text.blocks import Block, Kind
from ragsite.text import shorten

MAX_EVIDENCE = 200


@dataclass
class Metadata:
    title: str
    effective_date: datetime.date | None = None  # Only where the document states it beyond doubt.
    date_evidence: str = ""  # The words that state it, such as "Effective from 1 March 2025".
    review_date: datetime.date | None = None  # When the next review is due.
    properties: dict[str, str] = field(default_factory=dict)  # Those to show with a citation, such as its owner.


def describe(reading: Reading, path: Path, filename: str, file_format: Format) -> Metadata:
    """Return the file's metadata. Append its properties to the reading's blocks, so that they are found and cited."""
    properties = under_plain_names(stored_properties(path, file_format) | reading.properties)
    is_workbook = "excel" in file_format.module or "spreadsheet" in file_format.module
    title = title_of(reading, properties.get("title", ""), filename, is_workbook)
    blocks = [] if file_format.media_type == "application/mbox" else reading.blocks  # Each message has its own date.
    # Two days ahead, since the author's day may have begun before the server's.
    dates = stated_dates(blocks, properties, datetime.date.today() + datetime.timedelta(2))
    evidence = shorten(dates.evidence, MAX_EVIDENCE)
    if evidence and not dates.effective:
        message = gettext("“{words}” could mean more than one day, so it was not taken as the document's date.")
        reading.warnings.append(message.format(words=evidence))
    shown = for_readers(properties, file_format)
    if shown and reading.blocks:
        lines = "\n".join(f"{name}: {value}" for name, value in shown.items())
        reading.blocks.append(Block(Kind.PROPERTIES, lines))
    if watermark := properties.get("watermark"):
        shown["Watermark"] = shorten(watermark, MAX_EVIDENCE)
    return Metadata(title, dates.effective, evidence if dates.effective else "", dates.review, shown)
