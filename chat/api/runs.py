"""Evaluation runs, and the options of search and answering that they compare."""

import datetime
from dataclasses import asdict
from typing import Any, Literal

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext
from ninja import Query, Router
from pydantic import BaseModel, Field

from chat.actions import evaluations
from chat.api.question_sets import get_set
from chat.evaluation.formats import json_lines
from chat.evaluation.running import ragas_rows
from chat.evaluation.starting import start_run
from chat.models import EvalResult, EvalRun
from knowledge.retrieval.options import ADMIN_OPTIONS, MAX_RERANKED, Options, live_options, make_live
from knowledge.views.downloads import attachment
from ragsite.accounts.access import require_admin
from ragsite.accounts.actions import find_user
from ragsite.accounts.identity import OPERATOR, Reader, signed_in_user
from ragsite.errors import NotFound
from ragsite.paging import Page, Paging
from ragsite.schemas import FILE

router = Router(tags=["Evaluation"])


class OptionsIn(BaseModel):
    """An option that is left out has its live value."""

    helpfulness: float | None = Field(None, ge=0, le=1, description="Lower refuses when in doubt.")
    model_use: Literal["auto", "choose", "write"] | None = None
    check_sentences: bool | None = None
    strict: bool | None = Field(None, description="Withhold unconfirmed sentences.")
    vector_weight: float | None = Field(None, ge=0, le=1, description="Lower favours exact words.")
    reranked: int | None = Field(None, ge=0, le=MAX_RERANKED, description="Passages to rerank.")
    hyde: bool | None = None
    whole_collection: bool | None = None

    def options(self) -> Options:
        return Options.of(asdict(live_options()) | self.model_dump(exclude_none=True))


class RunIn(BaseModel):
    user: str | None = Field(None, description="The username to search as. Null: a reader of everything.")
    options: OptionsIn | None = None
    with_answers: bool = Field(True, description="Score the answers too, which is slower than search alone.")
    limit: int | None = Field(None, ge=1, le=100_000, description="Run only the first questions.")


class RunOut(BaseModel):
    id: int
    question_set_id: int
    status: str = Field(description="`running`, `done`, `stopped` or `failed`.")
    error: str
    user: str | None
    options: dict[str, Any]
    models: dict[str, Any]
    with_answers: bool
    question_count: int
    scored_count: int
    metrics: dict[str, float]
    created_at: datetime.datetime

    @classmethod
    def of(cls, run: EvalRun) -> "RunOut":
        return cls(
            id=run.pk,
            question_set_id=run.eval_set_id,
            status=run.status,
            error=run.error,
            user=run.user.username if run.user else None,
            options=run.options,
            models=run.models_used,
            with_answers=run.with_answers,
            question_count=run.case_count,
            scored_count=vars(run)["scored_count"],
            metrics=run.figures,
            created_at=run.created_at,
        )


class RetrievedOut(BaseModel):
    path: str
    text: str
    is_given: bool = Field(description="The writer got it.")


class RunResultOut(BaseModel):
    question_id: int | None = Field(description="Null once the question is deleted.")
    expected: dict[str, Any] = Field(description="The question and its labels, as they were when the run started.")
    metrics: dict[str, float]
    answer: str
    passages: list[RetrievedOut]

    @classmethod
    def of(cls, result: EvalResult) -> "RunResultOut":
        return cls(
            question_id=result.case_id,
            expected=result.expected,
            metrics=result.figures or {},
            answer=result.answer,
            passages=result.passages,
        )


@router.post("/question-sets/{set_id}/runs", response=RunOut)
def start_evaluation(request: HttpRequest, set_id: int, body: RunIn) -> RunOut:
    """Score the set's questions, in the background."""
    admin = signed_in_user(request)
    eval_set, reader = get_set(admin, set_id), OPERATOR if body.user is None else find_user(body.user)
    options = body.options.options() if body.options else live_options()
    with transaction.atomic():
        run = start_run(admin, eval_set, reader, options, body.with_answers, body.limit)
        evaluations.queue_run(run.pk)
    return RunOut.of(_run(admin, run.pk))


@router.get("/question-sets/{set_id}/runs", response=Page[RunOut])
def list_runs(request: HttpRequest, set_id: int, paging: Query[Paging]) -> Page[RunOut]:
    """List the set's runs, newest first."""
    admin = signed_in_user(request)
    return paging.page_of(_runs(admin).filter(eval_set=get_set(admin, set_id)).order_by("-pk"), RunOut.of)


@router.get("/runs/{run_id}", response=RunOut)
def get_run(request: HttpRequest, run_id: int) -> RunOut:
    return RunOut.of(_run(signed_in_user(request), run_id))


@router.get("/runs/{run_id}/results", response=Page[RunResultOut])
def list_results(request: HttpRequest, run_id: int, paging: Query[Paging]) -> Page[RunResultOut]:
    """List the questions that have been scored so far."""
    scored = _run(signed_in_user(request), run_id).results.exclude(figures__isnull=True)
    return paging.page_of(scored, RunResultOut.of)


@router.get("/runs/{run_id}/ragas", openapi_extra=FILE)
def export_for_ragas(request: HttpRequest, run_id: int) -> HttpResponse:
    """Download the results as the JSON Lines that RAGAS reads."""
    return attachment(json_lines(ragas_rows(_run(signed_in_user(request), run_id))), f"run-{run_id}-ragas.jsonl")


@router.post("/runs/{run_id}/stop", response={204: None})
def stop_run(request: HttpRequest, run_id: int) -> None:
    evaluations.end_run(_run(signed_in_user(request), run_id).pk, EvalRun.Status.STOPPED)


@router.post("/runs/{run_id}/apply", response=dict[str, Any])
def apply_run(request: HttpRequest, run_id: int) -> dict[str, Any]:
    """Use this run's options for every search and answer, and return them."""
    admin = signed_in_user(request)
    make_live(admin, Options.of(_run(admin, run_id).options))
    return get_options(request)


@router.get("/options", response=dict[str, Any])
def get_options(request: HttpRequest) -> dict[str, Any]:
    """Return the live options of search and answering."""
    require_admin(signed_in_user(request))
    return {name: value for name, value in asdict(live_options()).items() if name in ADMIN_OPTIONS}


@router.patch("/options", response=dict[str, Any])
def change_options(request: HttpRequest, body: OptionsIn) -> dict[str, Any]:
    """Change the live options, from the next question on."""
    make_live(signed_in_user(request), body.options())
    return get_options(request)


def _runs(reader: Reader) -> QuerySet[EvalRun]:
    require_admin(reader)
    scored = Count("results", filter=Q(results__figures__isnull=False))
    return EvalRun.objects.select_related("user").annotate(scored_count=scored)


def _run(reader: Reader, run_id: int) -> EvalRun:
    if (run := _runs(reader).filter(pk=run_id).first()) is None:
        raise NotFound(gettext("There is no such run."))
    return run
