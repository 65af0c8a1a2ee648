from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel

from chat import access
from chat.actions import grids
from chat.models import Grid, GridCell
from chat.presentation.grids import GridOut, export_grid, show_grid
from knowledge.schemas import FiltersIn, QuestionContextIn
from knowledge.views.downloads import attachment
from ragsite.accounts.identity import signed_in_user
from ragsite.paging import Page, Paging
from ragsite.request_context import site_url_of
from ragsite.schemas import FILE

router = Router(tags=["Grids"])


class GridIn(BaseModel, extra="forbid"):
    questions: list[str]
    collections: list[str] | None = None
    filters: FiltersIn | None = None
    title: str = ""


class CellIn(BaseModel, extra="forbid"):
    correction: str | None = None
    reviewed: bool | None = None


@router.post("/grids", response=GridOut)
def start_grid(request: HttpRequest, body: GridIn) -> GridOut:
    """Put each question to each document in scope, in the background."""
    scope = QuestionContextIn(collections=body.collections, filters=body.filters).scope()  # type: ignore[call-arg]
    return GridOut.of(grids.start_grid(signed_in_user(request), body.questions, scope, body.title))


@router.get("/grids", response=Page[GridOut])
def list_grids(request: HttpRequest, paging: Query[Paging]) -> Page[GridOut]:
    """List your grids without their rows, newest first."""
    return paging.page_of(access.own_grids(signed_in_user(request)).order_by("-created_at"), GridOut.of)


@router.get("/grids/{grid_id}", response=GridOut)
def get_grid(request: HttpRequest, grid_id: UUID) -> GridOut:
    user = signed_in_user(request)
    return show_grid(user, access.get_grid(user, grid_id), site_url_of(request))


@router.delete("/grids/{grid_id}", response={204: None})
def delete_grid(request: HttpRequest, grid_id: UUID) -> None:
    grids.delete_grid(access.get_grid(signed_in_user(request), grid_id))


@router.get("/grids/{grid_id}/export", openapi_extra=FILE)
def export(request: HttpRequest, grid_id: UUID, format: str = "xlsx") -> HttpResponse:
    user = signed_in_user(request)
    file = export_grid(user, access.get_grid(user, grid_id), format, site_url_of(request))
    return attachment(file.data, file.filename)


@router.post("/grids/{grid_id}/stop", response={204: None})
def stop_grid(request: HttpRequest, grid_id: UUID) -> None:
    grids.end_grid(access.get_grid(signed_in_user(request), grid_id).pk, Grid.Status.STOPPED)


@router.post("/grids/{grid_id}/run", response={204: None})
def run_grid(request: HttpRequest, grid_id: UUID) -> None:
    """Read the cells that are empty, and those whose documents have changed."""
    user = signed_in_user(request)
    grid = access.get_grid(user, grid_id)
    grids.run_again(user, grid, grids.changed_cells(grid))


@router.patch("/grids/{grid_id}/cells/{cell_id}", response={204: None})
def review_cell(request: HttpRequest, grid_id: UUID, cell_id: int, body: CellIn) -> None:
    cell: GridCell = access.get_cell(signed_in_user(request), grid_id, cell_id)
    grids.review_cell(cell, body.correction, body.reviewed)
