from typing import Any

from django import forms
from django.contrib import admin
from django.utils.translation import gettext_lazy

from chat.models import EvalCase
from knowledge.retrieval.search import MAX_QUESTION_LENGTH
from ragsite.text import clean_line


class LinesField(forms.CharField):
    def __init__(self, help_text: Any, label: Any) -> None:
        widget = forms.Textarea({"rows": 3, "class": "vLargeTextField"})
        super().__init__(required=False, label=label, help_text=help_text, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return list(filter(None, map(clean_line, super().clean(value).split("\n"))))


class CaseForm(forms.ModelForm):
    question = forms.CharField(
        max_length=MAX_QUESTION_LENGTH,
        widget=forms.Textarea({"rows": 2, "class": "vLargeTextField"}),
        label=gettext_lazy("Question"),
    )
    evidence = LinesField(
        gettext_lazy("Quotations that search must find, one per line."),
        gettext_lazy("Evidence"),
    )
    documents = LinesField(
        gettext_lazy("Used if there is no evidence: paths that search must find, one per line."),
        gettext_lazy("Documents"),
    )
    answers = LinesField(
        gettext_lazy("Accepted answers, or just their key words, one per line."),
        gettext_lazy("Answers"),
    )


@admin.register(EvalCase)
class CaseAdmin(admin.ModelAdmin):
    form = CaseForm
    list_display = ["question", "expected", "eval_set", "is_answerable", "is_model_labelled"]
    list_filter = ["eval_set", "is_answerable", "is_model_labelled"]
    search_fields = ["question"]
    fields = [
        "eval_set",
        "question",
        "is_answerable",
        "evidence",
        "documents",
        "answers",
        "stance",
        "is_model_labelled",
    ]

    @admin.display(description=gettext_lazy("expected"))
    def expected(self, case: EvalCase) -> str:
        return "; ".join(case.evidence or case.documents or case.answers)[:200]
