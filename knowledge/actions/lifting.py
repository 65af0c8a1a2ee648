"""Undoing decisions."""

from django.db import transaction
from django.db.models import Q

from knowledge import access
from knowledge.actions import decisions
from knowledge.actions.common import lock_library
from knowledge.actions.documents import restore_document
from knowledge.actions.readers import Consent, DocumentChange, change_readers
from knowledge.models import Decision, SourceItem
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader

Kind = Decision.Kind


@transaction.atomic
def lift_decisions(actor: Reader, ids: list[int], consent: Consent | None = None) -> int:
    """Undo these moves, narrowings, withdrawals and purge bans, and return how many were lifted."""
    lock_library()
    lifted = list(access.managed_decisions(actor).filter(pk__in=ids).select_related("document", "collection"))
    moves = {each.document: each.collection for each in lifted if each.document and each.kind == Kind.MOVED}
    opened = {each.document for each in lifted if each.document and each.kind == Kind.NARROWED}
    changes = [DocumentChange(document, moves.get(document), None) for document in opened]
    changes += [DocumentChange(document, target) for document, target in moves.items() if document not in opened]
    if changes:
        change_readers(actor, changes, consent)
    for decision in lifted:
        details = {"lifted": decision.kind, "collection": decision.collection.name, "origin": str(decision.origin)}
        audit.record(actor, audit.Action.PERMISSIONS_CHANGED, decision.path, **details)
        if decision.document is None:
            require_admin(actor)  # It is about a purged file.
        elif decision.kind == Kind.MOVED:
            decision.document.decisions.filter(kind=Kind.MOVED).delete()  # The move back is not kept as a decision.
        elif decision.kind == Kind.WITHDRAWN:
            restore_document(actor, decision.document)
        if decision.kind in Decision.REMOVALS:
            _readmit(decision)
    Decision.objects.filter(pk__in=[each.pk for each in lifted]).delete()
    return len(lifted)


def _readmit(removal: Decision) -> None:
    decisions.removals_of_members(removal.origin, removal.path, [removal.collection_id]).delete()
    # Make the next sync unpack any archive that holds the file, although the archive has not changed.
    holders = Q(document__origin=removal.origin.parent_id, document__origin_path=removal.origin.name)
    SourceItem.objects.filter(holders | Q(document__newest_extraction__version__original="")).update(fingerprint="")
