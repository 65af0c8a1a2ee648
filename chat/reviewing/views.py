from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from chat import access
from chat.actions import evaluations, verdicts
from chat.actions.queue import assign_review, release_lost_assignments
from chat.actions.verified import (
    publish_verified_answer,
    retire_verified_answer,
    verified_answers_behind,
    verified_answers_within,
)
from chat.models import Evidence, Review, Verdict
from chat.presentation.answers import show_inspected
from chat.queries.reference_answers import reference_answer_for
from chat.queries.staleness import with_outdated
from chat.reviewing.deletions import deletions_notice
from chat.reviewing.insights import COLUMNS, PERIODS, Insights, stacked_bars
from chat.reviewing.queue import QueueFilters, queue_rows
from chat.reviewing.workbench import VerdictForm, offers, unused_passages
from knowledge.access import readable_extractions
from knowledge.models import Extraction
from knowledge.retrieval.scope import Scope, chunks_in
from knowledge.retrieval.search import checked_question, search
from knowledge.views.decorators import for_signed_in
from knowledge.views.downloads import attachment
from ragsite.accounts import audit
from ragsite.accounts.actions import find_user
from ragsite.accounts.models import Role, User
from ragsite.errors import NotFound, UserError
from ragsite.spreadsheets import as_csv
from ragsite.text import whole_number_in

PER_PAGE = 50
MAX_PASSAGES = 5


def for_reviewers(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, user: User, **arguments: Any) -> HttpResponse:
        access.require_reviewer(user)
        return view(request, user, **arguments)

    return for_signed_in(guarded)


@for_reviewers
def queue(request: HttpRequest, user: User) -> HttpResponse:
    release_lost_assignments()
    filters = QueueFilters(user, request.GET)
    if "csv" in request.GET:
        audit.record(user, audit.Action.EXPORTED, "review queue")
        return attachment(as_csv(queue_rows(filters.reviews())), "reviews.csv")
    page = Paginator(filters.reviews(), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "review/queue.html", {"filters": filters, "page": page})


@for_reviewers
def workbench(request: HttpRequest, user: User, answer_id: UUID) -> HttpResponse:
    release_lost_assignments()
    review, shown = access.get_review(user, answer_id), show_inspected(user, answer_id)
    form = VerdictForm(user, shown.answer, shown.correction, request.POST if request.method == "POST" else None)
    if form.is_valid():
        _give_verdict(request, user, review, form.verdict_input())
        return redirect("review", answer_id)
    waiting = QueueFilters(user, {}).reviews().filter(Q(assignee=None) | Q(assignee=user)).exclude(pk=answer_id)
    unused, sentences = unused_passages(user, shown.answer), form.sentences()
    listed = [*unused, *(each["offer"] for sentence in sentences for each in sentence.citations)]
    listed_tokens = {offer.token for offer in listed if offer}
    given = access.readable_verdicts(user).filter(review=review).select_related("reviewer")
    context = {
        "review": review,
        "shown": shown,
        "form": form,
        "sentences": sentences,
        "unused": unused,
        "found": [offer for offer in form.ticked_offers() if offer.token not in listed_tokens],
        "verdicts": with_outdated(given.reverse()),
        "right_answer": reference_answer_for(user, shown.verdict).text if shown.verdict else "",
        "is_closed_to_asker": shown.correction and not _is_shown_to_asker(shown.correction),
        "reviewers": User.objects.filter(role=Role.REVIEWER, is_active=True),
        "following": waiting.first(),
    }
    return render(request, "review/workbench.html", context, status=422 if form.errors else 200)


@for_reviewers
def passages(request: HttpRequest, user: User, answer_id: UUID) -> HttpResponse:
    review = access.get_review(user, answer_id)
    found = search(user, checked_question(request.GET.get("q", "")), MAX_PASSAGES)
    verdicts.record_search_hits(user, review, (passage.extraction_id for passage in found))
    places = [(passage.chunk_id, passage.start, passage.end) for passage in found]
    context = {"offers": offers(readable_extractions(user), places), "is_open": True}
    return render(request, "review/_offers.html", context)


@require_POST
@for_reviewers
def assign(request: HttpRequest, user: User, answer_id: UUID) -> HttpResponse:
    access.get_review(user, answer_id)
    name = request.POST.get("assignee", "")
    success = gettext("Assigned to {name}.").format(name=name) if name else gettext("Assigned to nobody.")
    with _flash_outcome(request, success):
        assign_review(user, answer_id, find_user(name) if name else None)
    return redirect("review", answer_id)


@require_POST
@for_reviewers
def make_case(request: HttpRequest, user: User, verdict_id: int) -> HttpResponse:
    verdict = access.get_verdict(user, verdict_id)
    success = gettext("Added to the question set “{name}”, which admins can read and run.")
    with _flash_outcome(request, success.format(name=evaluations.REVIEWED_SET)):
        evaluations.add_case_from_verdict(user, verdict_id)
    return redirect("review", verdict.review_id)


@require_POST
@for_reviewers
def publish(request: HttpRequest, user: User, verdict_id: int) -> HttpResponse:
    verdict = access.get_verdict(user, verdict_id)
    success = gettext("Published. It is served to those who may read its sources, until they change.")
    with _flash_outcome(request, success):
        verified = publish_verified_answer(user, verdict_id, request.POST.get("question", ""))
        unticked = verified.dependencies.exclude(extraction__in=verified.evidence.values("chunk__extraction"))
        if titles := ", ".join(sorted(set(unticked.values_list("extraction__title", flat=True)))):
            also = gettext("It also uses words from {titles}, so it is served only to those who may read that too.")
            messages.warning(request, also.format(titles=titles))
    return redirect("review", verdict.review_id)


@for_reviewers
def verified_answers(request: HttpRequest, user: User) -> HttpResponse:
    if request.method == "POST":
        retire_verified_answer(user, whole_number_in(request.POST.get("retire", "")) or 0)
        return redirect("verified-answers")
    serving = verified_answers_within(user, chunks_in(Scope(), user)).filter(pk=OuterRef("pk"))
    evidence = Evidence.objects.select_related("chunk__extraction").defer(*Extraction.bulky_fields("chunk__extraction"))
    listed = access.readable_verified_answers(user).annotate(is_serving=Exists(serving)).select_related("published_by")
    page = Paginator(listed.prefetch_related(Prefetch("evidence", evidence)), PER_PAGE)
    return render(request, "review/verified.html", {"page": page.get_page(request.GET.get("page"))})


@for_signed_in
def insights(request: HttpRequest, user: User) -> HttpResponse:
    period = next((days for days in PERIODS if str(days) == request.GET.get("days")), 30)
    statistics = Insights(user, period)
    tables = statistics.tables()
    if (name := request.GET.get("csv")) is not None:
        if name not in tables:
            raise NotFound(gettext("There is no such table; there are {tables}.").format(tables=", ".join(tables)))
        rows = ([row[column] for column in COLUMNS[name]] for row in tables[name]())
        return attachment(as_csv([COLUMNS[name], *rows]), f"{name}.csv")
    context: dict[str, Any] = {name: table() for name, table in tables.items()}
    context["volume"] = stacked_bars(context["days"], ["answered", "refused"])
    context["ratings"] = stacked_bars(context["days"], ["helpful", "unhelpful"])
    context["flagged"] = sum(day["flagged"] for day in context["days"])
    context["deletions"] = deletions_notice(statistics.first)
    return render(request, "review/insights.html", context | {"period": period, "periods": PERIODS})


def _give_verdict(request: HttpRequest, user: User, review: Review, verdict_input: verdicts.VerdictInput) -> None:
    serving = verified_answers_behind(user, review.answer)
    before = serving.count()
    verdicts.give_verdict(user, review.pk, verdict_input)
    if serving.count() < before:
        messages.success(request, gettext("The verified answer that this verdict contradicts was retired."))


def _is_shown_to_asker(verdict: Verdict) -> bool:
    asker = verdict.review.answer.turn.conversation.owner
    return asker is not None and access.readable_verdicts(asker).filter(pk=verdict.pk).exists()


@contextmanager
def _flash_outcome(request: HttpRequest, success: str) -> Iterator[None]:
    """Show the success or the UserError as a message, so that the reviewer stays on the page and can correct it."""
    try:
        yield
    except UserError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, success)
