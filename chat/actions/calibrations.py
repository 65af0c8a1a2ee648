"""Puts a site's own weights for quoted answers into use, and takes them out again."""

from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction

from chat.models import Calibration
from chat.quoting.weights import Weights, models_in_use
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader


@transaction.atomic
def save_calibration(actor: Reader, weights: Weights, question_sets: Sequence[str]) -> None:
    require_admin(actor)
    Calibration.objects.create(models_used=models_in_use(), weights=asdict(weights))
    audit.record(actor, audit.Action.SETTINGS_CHANGED, "calibration", question_sets=list(question_sets))


@transaction.atomic
def reset_calibration(actor: Reader) -> None:
    require_admin(actor)
    if Calibration.objects.all().delete()[0]:
        audit.record(actor, audit.Action.SETTINGS_CHANGED, "calibration", reset=True)
