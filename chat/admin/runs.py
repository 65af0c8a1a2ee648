"""An evaluation run's page: its metrics and questions, alone or compared with another run's."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext

from chat.actions.evaluations import end_run
from chat.evaluation.comparing import caveats, metric_rows, paired_results
from chat.evaluation.formats import json_lines
from chat.evaluation.label_checks import unknown_documents_warning
from chat.evaluation.metrics import ANSWER_METRICS, LABELS, RETRIEVAL_METRICS, summarise
from chat.evaluation.running import ragas_rows
from chat.models import EvalResult, EvalRun
from knowledge.admin.buttons import ButtonAdmin
from knowledge.retrieval.options import Options, live_options, make_live
from knowledge.views.downloads import attachment
from ragsite.accounts.admin.base import ReadOnlyAdmin, render_page
from ragsite.accounts.identity import signed_in_user

PER_PAGE = 50


def with_progress(runs: QuerySet[EvalRun]) -> QuerySet[EvalRun]:
    return runs.annotate(done=Count("results", filter=Q(results__figures__isnull=False))).order_by("-pk")


@admin.register(EvalRun)
class RunAdmin(ReadOnlyAdmin, ButtonAdmin):
    buttons = ["stop", "go_live"]

    def get_urls(self) -> list[URLPattern]:
        protect = self.admin_site.admin_view
        return [
            path("<int:pk>/", protect(self.report), name="chat_evalrun_report"),
            path("<int:pk>/ragas/", protect(self.export), name="chat_evalrun_ragas"),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:chat_evalset_changelist")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("../")

    def stop(self, request: HttpRequest, queryset: QuerySet[EvalRun]) -> None:
        end_run(queryset.get().pk, EvalRun.Status.STOPPED)

    def go_live(self, request: HttpRequest, queryset: QuerySet[EvalRun]) -> None:
        make_live(signed_in_user(request), Options.of(queryset.get().options))
        self.log_change(request, queryset.get(), "Made its options live.")
        self.message_user(request, gettext("Every search now uses this run's options."))

    def export(self, request: HttpRequest, pk: int) -> HttpResponse:
        data = json_lines(ragas_rows(get_object_or_404(EvalRun, pk=pk)))
        return attachment(data, f"run-{pk}-ragas.jsonl")

    def report(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(with_progress(EvalRun.objects.all()), pk=pk)
        others = run.eval_set.runs.exclude(pk=pk)
        other = next((each for each in others if str(each.pk) == request.GET.get("against")), None)
        pairs = paired_results(run, other)
        page: Any = Paginator(pairs, PER_PAGE).get_page(request.GET.get("page"))
        shown = {pair.result_id for pair in page} | {pair.other_id for pair in page}
        results = EvalResult.objects.in_bulk(shown - {None})
        options = Options.of(run.options)
        context = {
            "title": gettext("{run} of {eval_set}").format(run=run, eval_set=run.eval_set),
            "run": run,
            "other": other,
            "others": others,
            "groups": [
                (gettext("Search"), metric_rows(RETRIEVAL_METRICS, pairs)),
                (gettext("Answers"), metric_rows(ANSWER_METRICS, pairs)),
            ],
            "caveats": [*caveats(run, other), *filter(None, [unknown_documents_warning(run.eval_set)])],
            "search_ms": summarise(pair.figures for pair in pairs).get("search_ms"),
            "not_live": options.differences(live_options()),
            "can_go_live": not options.ablations,
            "not_as_other": options.differences(Options.of(other.options)) if other else {},
            "page": page,
            "questions": [
                (results[pair.result_id], results.get(pair.other_id), metric_rows(LABELS, [pair])) for pair in page
            ],
        }
        return render_page(request, "admin/chat/run.html", context)
