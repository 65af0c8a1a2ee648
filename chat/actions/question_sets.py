"""Editing question sets and their single questions."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from chat.models import EvalCase, EvalSet
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader
from ragsite.validation import assign_valid


@transaction.atomic
def save_fields(actor: Reader, row: EvalSet | EvalCase, values: Mapping[str, Any]) -> None:
    """Create or update a set or a question. Only changed fields are written, since a job may be writing others."""
    require_admin(actor)
    changed = assign_valid(row, values)
    row.save(update_fields=changed if row.pk else None)


@transaction.atomic
def delete(actor: Reader, row: EvalSet | EvalCase) -> None:
    """Delete a set with its questions and runs, or a question. Earlier runs keep their copy of a question."""
    require_admin(actor)
    row.delete()
