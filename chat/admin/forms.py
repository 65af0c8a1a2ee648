from dataclasses import asdict, fields
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from knowledge.retrieval.options import Options, live_options
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import User


class TrialForm(forms.Form):
    """Whose rights to search with, and every search option, starting from the live ones."""

    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        required=False,
        label=gettext_lazy("As"),
        empty_label=gettext_lazy("Someone who may read everything"),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = asdict(live_options()) | dict(self.initial)
        for option in fields(Options):
            about = option.metadata
            if isinstance(option.default, bool):
                self.fields[option.name] = forms.BooleanField(required=False, help_text=about["meaning"])
            else:
                kind = forms.IntegerField if isinstance(option.default, int) else forms.FloatField
                self.fields[option.name] = kind(
                    min_value=about["least"], max_value=about["most"], help_text=about["meaning"]
                )

    @property
    def option_fields(self) -> list[forms.BoundField]:
        return [self[option.name] for option in fields(Options)]

    @property
    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in Options.__dataclass_fields__]

    def options(self) -> Options:
        return Options.of({option.name: self.cleaned_data[option.name] for option in fields(Options)})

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
        label=gettext_lazy("Only the first"),
        help_text=gettext_lazy("Empty: all questions."),
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        help_text=gettext_lazy("CSV or JSON Lines with a “question” column, or a BEIR data set as a ZIP."),
        label=gettext_lazy("File"),
    )


class GenerateForm(forms.Form):
    count = forms.IntegerField(initial=20, min_value=1, max_value=1000, label=gettext_lazy("Questions to write"))
