"""A grid as its owner sees it, in the page, the API and the exports alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from django.db.models import F
from django.urls import reverse
from django.utils.translation import gettext
from pydantic import BaseModel, Field, WithJsonSchema

from chat import access
from chat.models import Answer, Grid, GridCell
from knowledge.models import Document
from knowledge.text.layout import page_at
from ragsite.accounts import audit
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.spreadsheets import as_csv, as_xlsx


class ClauseOut(BaseModel):
    n: int
    document_id: UUID
    filename: str
    version: int
    page: int | None
    quote: str
    url: str


class CellOut(BaseModel):
    id: int | None = None
    outcome: Answer.Outcome | None = Field(default=None, description="Null until the cell has been read.")
    answer: str = Field(default="", description="The correction, if there is one.")
    stance: Answer.Stance | None = None
    unsure: bool = False
    citations: list[ClauseOut] = []
    corrected: bool = False
    reviewed: bool = False
    changed: bool = Field(default=False, description="The document has a newer version than the cell was read from.")

    @property
    def value(self) -> str:
        """Return what the cell is filtered and coloured by."""
        return self.stance or self.outcome or "unread"


class RowOut(BaseModel):
    document_id: UUID
    filename: str
    title: str
    cells: list[CellOut]


class GridOut(BaseModel):
    id: UUID
    title: str
    # Inline, since the schema has another enumeration named Status.
    status: Annotated[Grid.Status, WithJsonSchema({"type": "string", "enum": Grid.Status.values})]
    error: str
    questions: list[str]
    rows: list[RowOut] = []

    @classmethod
    def of(cls, grid: Grid, rows: Sequence[RowOut] = ()) -> "GridOut":
        return cls(
            id=grid.pk,
            title=grid.title,
            status=Grid.Status(grid.status),
            error=grid.error,
            questions=grid.questions,
            rows=list(rows),
        )


@dataclass(frozen=True)
class Export:
    data: bytes
    filename: str


def show_grid(reader: Reader, grid: Grid, site_url: str = "") -> GridOut:
    """Return the rows that the reader may read. A cell from a version that is closed to them is empty and `changed`."""
    cells = (
        access.visible_cells(reader)
        .filter(row__grid=grid)
        .annotate(
            version=F("extraction__version__number"),
            live=F("row__document__live_extraction__version__number"),
            page_starts=F("extraction__page_starts"),
        )
    )
    by_row = defaultdict[int, dict[int, GridCell]](dict)
    for cell in cells:
        by_row[cell.row_id][cell.column] = cell
    rows = []
    for row in access.visible_rows(reader).filter(grid=grid).select_related("document").order_by("pk"):
        own, document = by_row[row.pk], row.document
        shown = [
            _cell(own[column], document, f"{site_url}{grid.get_absolute_url()}")
            if column in own
            else CellOut(changed=True)
            for column in range(len(grid.questions))
        ]
        rows.append(RowOut(document_id=document.pk, filename=document.filename, title=document.title, cells=shown))
    return GridOut.of(grid, rows)


def export_grid(reader: Reader, grid: Grid, form: str, site_url: str) -> Export:
    if form not in ("xlsx", "csv"):
        raise UserError(gettext("The format is xlsx or csv."))
    audit.record(reader, audit.Action.EXPORTED, f"grid {grid.pk}")
    lines = _lines(show_grid(reader, grid, site_url), site_url)
    return Export(as_xlsx(lines) if form == "xlsx" else as_csv(lines), f"grid-{grid.created_at:%Y-%m-%d}.{form}")


def _cell(cell: GridCell, document: Document, grid_url: str) -> CellOut:
    version, live, page_starts = (getattr(cell, name) for name in ("version", "live", "page_starts"))
    citations = [
        ClauseOut(
            n=number,
            document_id=document.pk,
            filename=document.filename,
            version=version,
            page=page_at(page_starts, start),
            quote=quote,
            url=f"{grid_url}/cells/{cell.pk}/{number}",
        )
        for number, (start, _, quote) in enumerate(cell.quotes, 1)
    ]
    outcome, stance = cell.outcome, cell.stance
    if corrected := cell.correction.casefold().rstrip("."):
        outcome = Answer.Outcome.NOT_FOUND if corrected == gettext("Not stated").casefold() else Answer.Outcome.ANSWERED
        stance = {gettext("Yes").casefold(): "yes", gettext("No").casefold(): "no"}.get(corrected, "")
    return CellOut(
        id=cell.pk,
        outcome=Answer.Outcome(outcome) if outcome else None,
        answer=cell.correction or cell.answer,
        stance=Answer.Stance(stance) if stance else None,
        unsure=cell.is_unsure and not cell.correction,
        citations=citations,
        corrected=bool(cell.correction),
        reviewed=cell.is_reviewed,
        changed=version is not None and version != live,
    )


def _lines(grid: GridOut, site_url: str) -> Iterator[list[str]]:
    parts = [gettext("Quote"), gettext("Link"), gettext("Notes")]
    headers = (
        name
        for number, question in enumerate(grid.questions, 1)
        for name in (question, *(f"{part} {number}" for part in parts))
    )
    yield [gettext("Document"), gettext("File"), gettext("Link"), *headers]
    for row in grid.rows:
        line = [row.title, row.filename, site_url + reverse("document", args=[row.document_id])]
        for cell in row.cells:
            notes = {
                gettext("unsure"): cell.unsure,
                gettext("corrected"): cell.corrected,
                gettext("reviewed"): cell.reviewed,
                gettext("document changed"): cell.changed,
                gettext("not read"): not cell.outcome,
            }
            quotes, link = (
                "\n\n".join(each.quote for each in cell.citations),
                "".join(each.url for each in cell.citations[:1]),
            )
            line += [cell.answer, quotes, link, ", ".join(note for note, applies in notes.items() if applies)]
        yield line
