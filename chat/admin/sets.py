"""The pages for question sets: running, importing, generating and exporting."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.text import slugify
from django.utils.translation import gettext, gettext_lazy

from chat.actions import evaluations
from chat.admin import answering, playground, quality
from chat.admin.charts import metric_charts
from chat.admin.forms import GenerateForm, ImportForm, RunForm
from chat.admin.runs import with_progress
from chat.evaluation import formats
from chat.evaluation.label_checks import ignored_columns_warning, unknown_documents_warning
from chat.evaluation.question_generation import start_generating
from chat.evaluation.starting import import_file, start_run
from chat.models import EvalRun, EvalSet
from chat.text.cases import Case
from knowledge.access import searchable_documents
from knowledge.llm.configuration import configuration
from knowledge.retrieval.options import Options
from knowledge.views.downloads import attachment
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.errors import NotFound, UserError

MAX_RUNS = 30


@admin.register(EvalSet)
class SetAdmin(admin.ModelAdmin):
    when_empty = gettext_lazy("A set of questions with known answers shows whether a change makes answers better.")
    list_display = ["link", "collection", "questions"]
    list_display_links = None
    fields = ["name", "collection"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[EvalSet]:
        sets = super().get_queryset(request).select_related("collection").order_by("name")
        labelled = Count("cases", filter=Q(cases__is_model_labelled=True))
        return sets.annotate(case_count=Count("cases"), model_labelled_count=labelled)

    def get_urls(self) -> list[URLPattern]:
        protect = self.admin_site.admin_view
        return [
            path("answering/", protect(answering.answering), name="chat_answering"),
            path("playground/", protect(playground.playground), name="chat_playground"),
            path("quality/", protect(quality.quality), name="chat_quality"),
            path("quality/calibration/<slug:button>/", protect(quality.calibration), name="chat_calibration"),
            path("<int:pk>/", protect(self.overview), name="chat_evalset_overview"),
            path("<int:pk>/export/<slug:kind>/", protect(self.export), name="chat_evalset_export"),
            *super().get_urls(),
        ]

    def response_post_save_add(self, request: HttpRequest, obj: EvalSet) -> Any:
        return redirect("admin:chat_evalset_overview", obj.pk)

    response_post_save_change = response_post_save_add

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [gettext("{name}, with its questions and runs").format(name=each) for each in objs], {}, set(), []

    @admin.display(description=gettext_lazy("name"), ordering="name")
    def link(self, eval_set: EvalSet) -> str:
        return format_html('<a href="{}">{}</a>', reverse("admin:chat_evalset_overview", args=[eval_set.pk]), eval_set)

    @admin.display(description=gettext_lazy("questions"), ordering="case_count")
    def questions(self, eval_set: Any) -> str:
        count, labelled = eval_set.case_count, eval_set.model_labelled_count
        if not labelled:
            return f"{count:,}"
        return gettext("{count:,} ({labelled:,} model-labelled)").format(count=count, labelled=labelled)

    def overview(self, request: HttpRequest, pk: int) -> HttpResponse:
        eval_set, asked = get_object_or_404(self.get_queryset(request), pk=pk), request.POST.get("do", "")
        forms: dict[str, Any] = {
            name: kind(request.POST, request.FILES) if name == asked else kind()
            for name, kind in {"run": RunForm, "import": ImportForm, "generate": GenerateForm}.items()
        }
        if asked in forms and forms[asked].is_valid():
            try:
                return self._submit(request, eval_set, asked, forms[asked])
            except UserError as error:
                forms[asked].add_error(None, str(error))
        runs = list(with_progress(eval_set.runs.select_related("user"))[:MAX_RUNS])
        context = {
            "title": eval_set.name,
            "set": eval_set,
            "questions": self.questions(eval_set),
            "forms": forms,
            "unknown_documents": unknown_documents_warning(eval_set),
            "has_language_model": bool(configuration().model_name),
            "runs": [(run, Options.of(run.options).differences(Options())) for run in runs],
            "is_busy": eval_set.generating or any(run.status == EvalRun.Status.RUNNING for run in runs),
            "charts": metric_charts(runs[::-1]),
        }
        return render_page(request, "admin/chat/set.html", context)

    def _submit(self, request: HttpRequest, eval_set: EvalSet, asked: str, form: Any) -> HttpResponse:
        actor, data = signed_in_user(request), form.cleaned_data
        if asked == "run":
            with transaction.atomic():
                run = start_run(actor, eval_set, form.reader(), form.options(), data["with_answers"], data["limit"])
                evaluations.queue_run(run.pk)
        elif asked == "import":
            count, documents = import_file(actor, eval_set, content := data["file"].read())
            self.message_user(request, gettext("Questions imported: {count:,}.").format(count=count))
            if ignored := ignored_columns_warning(content):
                self.message_user(request, ignored, messages.WARNING)
            if documents:
                message = gettext("Its {count:,} documents are being read into {collection}.")
                self.message_user(request, message.format(count=len(documents), collection=eval_set.collection))
        else:
            start_generating(actor, eval_set, data["count"])
        return redirect(request.path)

    def export(self, request: HttpRequest, pk: int, kind: str) -> HttpResponse:
        eval_set = get_object_or_404(EvalSet, pk=pk)
        cases = list(map(Case.of, eval_set.cases.all()))
        if kind == "zip":
            documents = searchable_documents(signed_in_user(request)).filter(is_archive=False)
            documents = documents.filter(collection=eval_set.collection) if eval_set.collection else documents
            data = formats.as_beir(cases, documents.values_list("path", "title", "live_extraction__text").iterator(100))
        elif kind in {"csv", "jsonl"}:
            data = formats.as_csv(cases) if kind == "csv" else formats.as_jsonl(cases)
        else:
            raise NotFound(gettext("There is no such format."))
        return attachment(data, f"{slugify(eval_set.name) or 'questions'}.{kind}")
