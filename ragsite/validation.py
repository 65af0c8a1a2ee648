"""Django's validation of models and forms, with its errors as a `UserError`."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model
from django.forms import BaseForm
from django.utils.translation import gettext

from ragsite.errors import UserError


def assign_valid(row: Model, values: Mapping[str, Any]) -> list[str]:
    """Set these fields without saving, validate them as a model form would, and return those that have changed."""
    changed = [name for name, value in values.items() if row._state.adding or getattr(row, name) != value]
    for name in changed:
        setattr(row, name, values[name])
    try:
        row.full_clean(exclude=[field.name for field in row._meta.fields if field.name not in changed])
    except ValidationError as error:
        raise invalid_fields(error.message_dict) from error
    return changed


def require_valid(form: BaseForm) -> None:
    if not form.is_valid():
        raise invalid_fields({name: list(map(str, errors)) for name, errors in form.errors.items()})


def invalid_fields(messages: Mapping[str, Iterable[str]]) -> UserError:
    errors = (
        ("" if name == NON_FIELD_ERRORS else f"{name}: ") + message.removesuffix(".")
        for name, each in messages.items()
        for message in each
    )
    return UserError(gettext("The request is not valid ({errors}).").format(errors="; ".join(errors)))
