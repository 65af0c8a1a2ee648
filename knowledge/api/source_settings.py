"""A connector's settings in JSON, described and validated by the form that the console shows."""

from typing import Annotated, Any, Literal

from django import forms
from django.utils.translation import gettext
from pydantic import BaseModel, Field, StrictBool, StrictInt, StringConstraints

from knowledge.models import Source
from knowledge.sources.connector import Connector
from knowledge.sources.fields import PlacesField, SecretField
from knowledge.sources.settings_form import FORGET, SettingsForm, form_class, secret_fields
from ragsite.text import shorten
from ragsite.validation import invalid_fields, require_valid

# Not cleaned, since a folder's name or a secret must stay as it is. A constraint also refuses lone surrogates.
Exact = Annotated[str, StringConstraints(max_length=100_000)]
SettingType = Literal["string", "integer", "boolean", "places"]

_PYTHON_TYPES = {"string": str, "integer": int, "boolean": bool, "places": list}


class PlaceIn(BaseModel):
    id: str
    name: str


class SettingsIn(BaseModel):
    settings: dict[str, Exact | StrictBool | StrictInt | list[PlaceIn]] = Field(
        {}, description="`GET /source-kinds` lists them. One that is left out keeps its value, or gets its default."
    )
    secrets: dict[str, Exact | None] = Field(
        {},
        description="Never returned. One that is left out is kept, unless the address changes. Null forgets one.",
        json_schema_extra={"writeOnly": True},
    )

    def validated(self, connector: type[Connector], source: Source | None, needs_places: bool = True) -> SettingsForm:
        """Return the valid form for these values, together with the source's stored ones."""
        self._check_names_and_types(connector)
        fields = connector.Settings.base_fields
        data = {name: field.initial for name, field in fields.items()} | (source.settings if source else {})
        data |= self.model_dump()["settings"] | self.secrets
        data |= {FORGET.format(name): True for name, value in self.secrets.items() if value is None}
        form: SettingsForm = form_class(SettingsForm, connector, source)(data)
        if "places" in form.fields and not needs_places:
            form.fields["places"].required = False
        require_valid(form)
        return form

    def _check_names_and_types(self, connector: type[Connector]) -> None:
        secret = secret_fields(connector)
        plain = {name: field for name, field in connector.Settings.base_fields.items() if name not in secret}
        unknown, errors = gettext("Unknown field; there are: {names}"), {}
        for name, value in self.settings.items():
            place = f"settings.{shorten(name, 60)}"
            if name in secret:
                errors[place] = [gettext("Send it in `secrets`")]
            elif name not in plain:
                errors[place] = [unknown.format(names=", ".join(plain))]
            elif type(value) is not _PYTHON_TYPES[wanted := _type_of(plain[name])]:
                errors[place] = [gettext("Its type is {type}").format(type=wanted)]
        for name in self.secrets.keys() - secret.keys():
            errors[f"secrets.{shorten(name, 60)}"] = [unknown.format(names=", ".join(secret) or "–")]
        if errors:
            raise invalid_fields(errors)


class SettingOut(BaseModel):
    name: str
    label: str
    help: str
    type: SettingType = Field(description="`places` is a list of `{id, name}`.")
    is_secret: bool
    is_required: bool
    default: str | int | bool | None
    choices: list[str] | None

    @classmethod
    def of(cls, name: str, field: Any) -> "SettingOut":
        return cls(
            name=name,
            label=str(field.label),
            help=str(field.help_text),
            type=_type_of(field),
            is_secret=isinstance(field, SecretField),
            is_required=field.required and field.initial is None,
            default=field.initial,
            choices=[str(key) for key, _ in field.choices] if hasattr(field, "choices") else None,
        )


def _type_of(field: forms.Field) -> SettingType:
    if isinstance(field, PlacesField):
        return "places"
    if isinstance(field, forms.BooleanField):
        return "boolean"
    return "integer" if isinstance(field, forms.IntegerField) else "string"
