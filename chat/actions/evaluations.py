from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F

from chat.cases import Case
from chat.models import EvalCase, EvalResult, EvalRun, EvalSet
from knowledge.models import Document
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader, user_of
from ragsite.errors import Refusal
from ragsite.jobs import enqueue
from ragsite.translation import gettext

RUN_TASK = "chat.advance_run"
GENERATE_TASK = "chat.generate_case"


@transaction.atomic
def add_cases(actor: Reader, eval_set: EvalSet, cases: Iterable[Case], replace: bool = False) -> int:
    """A question that the set has already is updated, so that runs can still be compared by it."""
    require_admin(actor)
    known = {_key(Case.of(row)): row.pk for row in eval_set.cases.all()}
    rows = {_key(case): EvalCase(pk=known.get(_key(case)), eval_set=eval_set, **asdict(case)) for case in cases}
    for row in rows.values():
        row.save(update_fields=[each.name for each in fields(Case)] if row.pk else None)
    if replace:
        eval_set.cases.exclude(pk__in=[row.pk for row in rows.values()]).delete()
    return len(rows)


@transaction.atomic
def start_generating(actor: Reader, eval_set: EvalSet, count: int) -> None:
    require_admin(actor)
    if EvalSet.objects.filter(pk=eval_set.pk, generating=0).update(generating=count, notice=""):
        enqueue(GENERATE_TASK, set_id=eval_set.pk)


@transaction.atomic
def add_generated_case(eval_set: EvalSet, case: Case, document: Document) -> None:
    if EvalSet.objects.filter(pk=eval_set.pk, generating__gt=0).update(generating=F("generating") - 1):
        EvalCase.objects.create(eval_set=eval_set, written_from=document, **asdict(case))
        enqueue(GENERATE_TASK, set_id=eval_set.pk)


def stop_generating(set_id: int, reason: str) -> None:
    EvalSet.objects.filter(pk=set_id).update(generating=0, notice=reason)


@transaction.atomic
def create_run(
    actor: Reader,
    eval_set: EvalSet,
    reader: Reader,
    options: Mapping[str, Any],
    models_used: Mapping[str, str],
    with_answers: bool,
    limit: int | None = None,
) -> EvalRun:
    require_admin(actor)
    cases = list(eval_set.cases.all()[:limit])
    if not cases:
        raise Refusal(gettext("The question set “{eval_set}” has no questions.").format(eval_set=eval_set))
    run = EvalRun.objects.create(
        eval_set=eval_set,
        user=user_of(reader),
        options=options,
        models_used=models_used,
        with_answers=with_answers,
        case_count=len(cases),
    )
    EvalResult.objects.bulk_create(EvalResult(run=run, case=case, expected=asdict(Case.of(case))) for case in cases)
    return run


def queue_run(run_id: int) -> None:
    enqueue(RUN_TASK, run_id=run_id)


@transaction.atomic
def save_result(result: EvalResult, documents: set[UUID]) -> None:
    held = Document.objects.select_for_update(no_key=True).filter(pk__in=documents, purged_at=None).order_by("pk")
    if len(held) < len(documents):
        return  # One has just been purged, so the question is asked again.
    values = {"figures": result.figures, "answer": result.answer, "passages": result.passages}
    if EvalResult.objects.filter(pk=result.pk).update(**values):
        result.documents.set(held)


def end_run(run_id: int, status: str, **values: Any) -> None:
    EvalRun.objects.filter(pk=run_id, status=EvalRun.Status.RUNNING).update(status=status, **values)


def _key(case: Case) -> tuple[str, ...]:
    return (case.question, *(turn["content"] for turn in case.history))
