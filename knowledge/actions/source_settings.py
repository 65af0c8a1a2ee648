"""Changing and deleting a source, with the audit records that the console's forms write."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction

from knowledge.actions.common import lock_library
from knowledge.actions.readers import Consent
from knowledge.actions.sources import request_sync, save_source
from knowledge.models import Source
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader
from ragsite.validation import assign_valid


@transaction.atomic
def configure_source(
    actor: Reader,
    source: Source,
    values: Mapping[str, Any],
    settings: Mapping[str, Any],
    secrets: Mapping[str, str],
    entered: Iterable[str],
    consent: Consent | None = None,
) -> None:
    """Save the source with these fields, and all of its settings and secrets. `entered` names the changed secrets."""
    require_admin(actor)
    lock_library()
    changes = {name: values[name] for name in assign_valid(source, values)}
    changes |= {name: value for name, value in settings.items() if value != source.settings.get(name)}
    source.settings = dict(settings)
    save_source(actor, source, secrets, consent)
    if details := {name: _as_detail(value) for name, value in changes.items()} | dict.fromkeys(entered, "(hidden)"):
        audit.record(actor, audit.Action.SETTINGS_CHANGED, f"source {source}", **details)
    source.refresh_from_db()


@transaction.atomic
def confirm_removals(actor: Reader, source: Source, count: int) -> bool:
    """Queue a sync that may remove this many missing files. Return False if one is queued or running already."""
    if is_queued := request_sync(actor, source, count):
        audit.record(actor, audit.Action.SETTINGS_CHANGED, f"source {source}", confirmed=count)
    return is_queued


@transaction.atomic
def delete_source(actor: Reader, source: Source) -> None:
    """Delete the source. Its documents stay, and are closed if it mirrored their permissions."""
    require_admin(actor)
    lock_library()
    audit.record(actor, audit.Action.SETTINGS_CHANGED, f"source {source}", deleted=True)
    source.delete()


def _as_detail(value: object) -> object:
    return value if isinstance(value, bool | int | list | None) else str(value)
