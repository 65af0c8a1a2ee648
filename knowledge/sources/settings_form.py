"""The form that validates a connector's settings, for the console and the API."""

from contextlib import suppress
from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy

from knowledge.actions.sources import settings_of
from knowledge.models import Source
from knowledge.sources.connector import Connector
from knowledge.sources.fields import SecretField
from ragsite.errors import UserError

FORGET = "forget_{}"


class SettingsForm(forms.BaseForm):
    """A mixin for a connector's settings form, which fills in the stored secrets that are not entered again."""

    connector: type[Connector]
    stored: dict[str, Any]  # The source's settings and secrets.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        has_moved = self.is_bound and any(map(self._differs, self.connector.address_fields))
        for name, field in self.fields.items():
            if not (isinstance(field, SecretField) and self.stored.get(name)):
                continue
            field.help_text = gettext("A value is stored. Leave this empty to keep it.")
            if has_moved:  # Or an admin could have the stored secret sent to a server of their own.
                field.help_text = field.error_messages["required"] = gettext("Enter this again for the new address.")
            elif not self.data.get(FORGET.format(name)):
                field.stored = self.stored[name]

    def settings(self) -> dict[str, Any]:
        names = self.connector.Settings.base_fields.keys() - secret_fields(self.connector).keys()
        return {name: self.cleaned_data[name] for name in names}

    def secrets(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in secret_fields(self.connector) if self.cleaned_data[name]}

    def _differs(self, name: str) -> bool:
        try:
            clean = self.fields[name].clean  # Both, since the form's own `clean` may have respelled the stored one.
            return bool(clean(self[name].data) != clean(self.stored.get(name)))
        except forms.ValidationError:
            return True


def form_class(base: type[SettingsForm], connector: type[Connector], source: Source | None, **fields: Any) -> Any:
    stored = dict(source.settings) if source else {}
    with suppress(UserError):  # Secrets that cannot be decrypted must be entered again.
        stored = settings_of(source) if source else {}
    fields |= {
        FORGET.format(name): forms.BooleanField(required=False, label=gettext_lazy("Forget the stored value"))
        for name, field in secret_fields(connector).items()
        if stored.get(name) and not field.required
    }
    return type("ConnectorForm", (base, connector.Settings), {"connector": connector, "stored": stored, **fields})


def secret_fields(connector: type[Connector]) -> dict[str, SecretField]:
    return {name: field for name, field in connector.Settings.base_fields.items() if isinstance(field, SecretField)}
