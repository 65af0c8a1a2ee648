from dataclasses import asdict
from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.translation import gettext_lazy

from knowledge.retrieval.options import ADMIN_OPTIONS, MAX_RERANKED, Options, live_options
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import User


class Slider(forms.NumberInput):
    """A range input with its value beside it. A screen reader gets the value from the input itself."""

    input_type = "range"

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        slider = super().render(name, value, attrs, renderer)
        return format_html('<div class="slider">{}<output aria-hidden="true">{}</output></div>', slider, value or 0)


class OptionsForm(forms.Form):
    """The options that an admin can set, initially the live ones."""

    helpfulness = forms.FloatField(
        min_value=0,
        max_value=1,
        label=gettext_lazy("From cautious to helpful"),
        help_text=gettext_lazy("Lower refuses when in doubt. Higher answers more, and is wrong more often."),
        widget=Slider({"step": "0.01"}),
    )
    model_use = forms.ChoiceField(
        label=gettext_lazy("Use of the language model"),
        help_text=gettext_lazy("A model of under 7 billion parameters counts as small."),
        required=False,
        choices=[
            ("auto", gettext_lazy("By its size: a small one chooses, a larger one writes")),
            ("choose", gettext_lazy("Choose the quote, or refuse")),
            ("write", gettext_lazy("Write the answer")),
        ],
    )
    checking = forms.ChoiceField(
        label=gettext_lazy("Sentence checking"),
        help_text=gettext_lazy("For answers by a language model. Quoted answers need no check."),
        choices=[
            ("warn", gettext_lazy("Mark unconfirmed sentences")),
            ("strict", gettext_lazy("Strict: withhold unconfirmed sentences")),
            ("off", gettext_lazy("Off")),
        ],
    )
    vector_weight = forms.FloatField(
        min_value=0,
        max_value=1,
        label=gettext_lazy("From keywords to meaning"),
        help_text=gettext_lazy("Lower favours exact words, such as part numbers and names."),
        widget=Slider({"step": "0.01"}),
    )
    reranked = forms.IntegerField(
        min_value=0,
        max_value=MAX_RERANKED,
        label=gettext_lazy("Passages to rerank"),
        help_text=gettext_lazy("More is slower, and may find more. 0 turns reranking off."),
    )
    hyde = forms.BooleanField(
        required=False,
        label=gettext_lazy("Expand short questions (HyDE)"),
        help_text=gettext_lazy("The language model guesses an answer, and search looks for that too."),
    )
    whole_collection = forms.BooleanField(
        required=False,
        label=gettext_lazy("Send whole documents"),
        help_text=gettext_lazy("The language model gets all the documents in scope, when they fit its context window."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        live = live_options()
        checking = "strict" if live.strict else "warn" if live.check_sentences else "off"
        self.initial = asdict(live) | {"checking": checking}

    def options(self) -> Options:
        checking = self.cleaned_data["checking"]
        values = self.cleaned_data | {"check_sentences": checking != "off", "strict": checking == "strict"}
        values["model_use"] = values["model_use"] or self.initial["model_use"]
        return Options.of({name: values[name] for name in ADMIN_OPTIONS})


class TrialForm(OptionsForm):
    """Options to try without saving them, and the user to search as."""

    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        required=False,
        label=gettext_lazy("Search as"),
        empty_label=gettext_lazy("A user with full access"),
    )

    @property
    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in OptionsForm.base_fields]

    @property
    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in OptionsForm.base_fields]

    def reader(self) -> Reader:
        return self.cleaned_data["user"] or OPERATOR


class RunForm(TrialForm):
    with_answers = forms.BooleanField(
        required=False,
        initial=True,
        label=gettext_lazy("Score the answers too"),
        help_text=gettext_lazy("Slower than scoring search alone."),
    )
    limit = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=100_000,
        label=gettext_lazy("Question limit"),
        help_text=gettext_lazy("Leave this empty to run all questions."),
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        help_text=gettext_lazy("CSV, XLSX or JSON Lines with a “question” column, or a BEIR data set as a ZIP."),
        label=gettext_lazy("File"),
    )


class GenerateForm(forms.Form):
    count = forms.IntegerField(initial=20, min_value=1, max_value=1000, label=gettext_lazy("Number of questions"))
