"""The forms for a source: the fields common to all, mixed with its connector's settings."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from knowledge.admin.pickers import CollectionField
from knowledge.models import Source
from knowledge.sources.connector import Connector, MirroringConnector
from knowledge.sources.settings_form import FORGET, SettingsForm, form_class
from ragsite.forms import EditedFieldsForm

MIRRORING_FIELDS = ["mirrors_permissions", "sweep_interval", "closes_after_hours"]


class SourceForm(SettingsForm, EditedFieldsForm):
    class Meta:
        field_classes = {"collection": CollectionField}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk is None:
            self.initial["mirrors_permissions"] = None  # Neither choice is safe to assume.

    def present_values(self) -> dict[str, Any]:
        return dict(self.instance.settings)


def source_form_class(connector: type[Connector], source: Source | None) -> Any:
    fields = {"mirrors_permissions": _mirroring_field()} if issubclass(connector, MirroringConnector) else {}
    return form_class(SourceForm, connector, source, **fields)


def settings_field_names(connector: type[Connector], source: Source | None) -> list[str]:
    """Return the connector's fields in order, each optional secret that is stored followed by its box to forget it."""
    present = form_class(SettingsForm, connector, source).base_fields
    return [each for name in connector.Settings.base_fields for each in (name, FORGET.format(name)) if each in present]


def _mirroring_field() -> forms.Field:
    return forms.TypedChoiceField(
        choices=[
            (True, gettext_lazy("Mirror the source's permissions")),
            (False, gettext_lazy("Ignore them: all the collection's readers read every file")),
        ],
        coerce=lambda value: value == "True",
        widget=forms.RadioSelect,
        label=gettext_lazy("Readers"),
        help_text=gettext_lazy(
            "Mirroring lets the source widen readers without asking you: whoever is given a file there can read it "
            "here, if they may read the collection and you have not narrowed the document. Admins and the "
            "collection's managers read every file either way."
        ),
    )
