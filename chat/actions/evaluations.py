from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q
from django.utils.translation import gettext

from chat import access
from chat.models import Answer, CaseDependency, EvalCase, EvalResult, EvalRun, EvalSet, Verdict
from chat.queries.reference_answers import reference_answer_for
from chat.text.cases import Case
from knowledge.access import searchable_documents
from knowledge.models import Document
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.errors import UserError
from ragsite.jobs import enqueue

RUN_TASK = "chat.advance_run"
GENERATE_TASK = "chat.generate_case"
REVIEWED_SET = "From reviews"


@transaction.atomic
def add_cases(actor: Reader, eval_set: EvalSet, cases: Iterable[Case], replace: bool = False) -> int:
    """Add the cases and return their number. A known question is updated, and keeps the labels that were omitted."""
    require_admin(actor)
    known = defaultdict[str, dict[tuple[str, ...], EvalCase]](dict)
    for row in eval_set.cases.all():
        known[row.question][_key(Case.of(row))] = row
    kept = set()
    for case in cases:
        alike = known[case.question]
        if _key(case) in alike or not alike or "history" not in case.omitted:
            rows = [alike.setdefault(_key(case), EvalCase(eval_set=eval_set))]
        else:
            rows = list(alike.values())
        for row in rows:
            vars(row).update({name: value for name, value in case.values().items() if name not in case.omitted})
            row.save()
            kept.add(row.pk)
    if replace:
        eval_set.cases.exclude(pk__in=kept).delete()
    return len(kept)


@transaction.atomic
def add_case_from_verdict(reader: Reader, verdict_id: int) -> EvalCase:
    """Turn a verdict into an evaluation case, replacing any earlier case with the same question."""
    verdict = access.get_verdict(reader, verdict_id)
    answer, reference = verdict.review.answer, reference_answer_for(reader, verdict)
    was_rightly_refused = verdict.result == Verdict.Result.RIGHT and answer.outcome == Answer.Outcome.NOT_FOUND
    is_answerable = not (verdict.result == Verdict.Result.UNANSWERABLE or was_rightly_refused)
    if is_answerable and not (reference.text or reference.evidence):
        message = gettext("A case needs to know what is right: give a correction, or tick the passage that answers.")
        raise UserError(message)
    eval_set, _ = EvalSet.objects.select_for_update().get_or_create(name=REVIEWED_SET)
    case = eval_set.cases.filter(question=answer.turn.query).first() or EvalCase(eval_set=eval_set)
    case.question, case.is_answerable, case.is_model_labelled = answer.turn.query, is_answerable, False
    case.answers = [reference.text] if is_answerable and reference.text else []
    case.evidence = [each.quote for each in reference.evidence] if is_answerable else []
    case.stance = answer.stance if is_answerable and verdict.result == Verdict.Result.RIGHT else ""
    case.save()
    case.reviewed_evidence.set(reference.evidence)
    case.dependencies.all().delete()
    CaseDependency.objects.bulk_create(
        CaseDependency(case=case, extraction_id=pk) for pk in reference.dependencies_with(case.question)
    )
    return case


@transaction.atomic
def start_generating(actor: Reader, eval_set: EvalSet, count: int) -> None:
    require_admin(actor)
    if EvalSet.objects.filter(pk=eval_set.pk, generating=0).update(generating=count, notice=""):
        enqueue(GENERATE_TASK, set_id=eval_set.pk)


@transaction.atomic
def add_generated_case(eval_set: EvalSet, case: Case, document: Document) -> None:
    if EvalSet.objects.filter(pk=eval_set.pk, generating__gt=0).update(generating=F("generating") - 1):
        EvalCase.objects.create(eval_set=eval_set, written_from=document, **case.values())
        enqueue(GENERATE_TASK, set_id=eval_set.pk)


def stop_generating(set_id: int, reason: str) -> None:
    EvalSet.objects.filter(pk=set_id).update(generating=0, notice=reason)


@transaction.atomic
def create_run(actor: Reader, run: EvalRun, limit: int | None) -> None:
    """Save the new run, with an empty result for each of its set's first `limit` cases."""
    require_admin(actor)
    cases = list(run.eval_set.cases.all()[:limit])
    if not cases:
        raise UserError(gettext("The question set “{eval_set}” has no questions.").format(eval_set=run.eval_set))
    run.case_count, run.closed_documents = len(cases), _closed_documents(run)
    run.save()
    EvalResult.objects.bulk_create(EvalResult(run=run, case=case, expected=Case.of(case).values()) for case in cases)
    _link_labels(run)


def queue_run(run_id: int) -> None:
    enqueue(RUN_TASK, run_id=run_id)


@transaction.atomic
def save_result(result: EvalResult, documents: set[UUID]) -> None:
    held = Document.objects.select_for_update(no_key=True).filter(pk__in=documents, purged_at=None).order_by("pk")
    if len(held) < len(documents):
        return  # One has just been purged, so the question is asked again.
    values = {name: getattr(result, name) for name in ("figures", "answer", "is_verified", "passages")}
    if EvalResult.objects.filter(pk=result.pk).update(**values):
        result.documents.set(held)


def end_run(run_id: int, status: str, **values: Any) -> None:
    EvalRun.objects.filter(pk=run_id, status=EvalRun.Status.RUNNING).update(status=status, **values)


def _closed_documents(run: EvalRun) -> int:
    """Return how many of the documents that the run searches its user may not read."""
    collection = run.eval_set.collection_id
    within = Q(is_archive=False) & (Q(collection=collection) if collection else Q())
    every, own = (searchable_documents(reader).filter(within).count() for reader in (OPERATOR, run.user or OPERATOR))
    return max(every - own, 0)


def _link_labels(run: EvalRun) -> None:
    """Record which documents each result's labels came from, since the result outlives its case."""
    link = EvalResult.labelled_from.through
    origins = run.results.values_list("pk", "case__written_from", "case__dependencies__extraction__version__document")
    pairs = {(result, document) for result, *documents in origins for document in documents if document}
    link.objects.bulk_create(link(evalresult_id=result, document_id=document) for result, document in pairs)


def _key(case: Case) -> tuple[str, ...]:
    return (case.question, *(turn["content"] for turn in case.history))
