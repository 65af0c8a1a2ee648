"""Editing a document's metadata: its tags, its dates and what it supersedes."""

import datetime
from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext

from knowledge import access
from knowledge.actions.common import lock_managed_document, queue_change_notices
from knowledge.actions.dating import date_version
from knowledge.actions.versions import refresh_succession, serve_version_in_effect
from knowledge.models import DateSource, Document
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.text import clean_line


@transaction.atomic
def retag_document(actor: Reader, document: Document, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    document, unwanted = lock_managed_document(actor, document), set(map(clean_line, remove))
    tags = dict.fromkeys([*document.tags, *map(clean_line, add)])
    document.tags = [tag for tag in tags if tag and tag not in unwanted]
    document.save(update_fields=["tags"])


@transaction.atomic
def set_review_date(actor: Reader, document: Document, date: datetime.date | None) -> None:
    Document.objects.filter(pk=lock_managed_document(actor, document).pk).update(review_by=date)


@transaction.atomic
def set_effective_date(actor: Reader, document: Document, date: datetime.date) -> None:
    """Set the day on which the newest version goes live, and the documents that it supersedes leave search."""
    document = lock_managed_document(actor, document)
    version = document.versions.latest("number")
    date_version(document, version, date, DateSource.GIVEN)
    serve_version_in_effect(document)
    for older in document.supersedes.values_list("pk", flat=True):
        queue_change_notices(older)
    # An archive's date also applies to the members that came with this version of it.
    for member in document.members.filter(collection__in=access.managed_collections(actor), purged_at=None):
        newest = member.versions.latest("number")
        has_own_date = newest.date_source == DateSource.STATED or newest.effective_date != version.effective_date
        if newest.created_at > version.created_at and not has_own_date:
            set_effective_date(actor, member, date)


@transaction.atomic
def set_superseded(actor: Reader, document: Document, older: Iterable[Document]) -> None:
    """Set which of the actor's documents this one supersedes, from its newest version's effective date."""
    document, managed = lock_managed_document(actor, document), access.managed_documents(actor)
    wanted = {lock_managed_document(actor, each).pk for each in older}
    check_succession(document, wanted)
    released = list(managed.filter(superseded_by=document).exclude(pk__in=wanted))
    Document.objects.filter(pk__in=[each.pk for each in released]).update(superseded_by=None, superseded_from=None)
    Document.objects.filter(pk__in=wanted).exclude(superseded_by=document).update(
        superseded_by=document, superseded_from=document.versions.latest("number").effective_date
    )
    for each in (document, *released):
        refresh_succession(each)
    for pk in wanted:
        queue_change_notices(pk)


@transaction.atomic
def confirm_edition(actor: Reader, newer: Document, older: Document) -> None:
    """Make a document supersede an earlier edition, besides those that it supersedes already."""
    set_superseded(actor, newer, [*access.managed_documents(actor).filter(superseded_by=newer), older])


@transaction.atomic
def dismiss_edition(actor: Reader, newer: Document, older: Document) -> None:
    """Record that two documents are no editions of each other, so that this is not suggested again."""
    lock_managed_document(actor, newer).distinct_from.add(lock_managed_document(actor, older))


def check_succession(document: Document, older: set[UUID]) -> None:
    """Raise `UserError` if superseding `older` makes a cycle, which would take all its documents out of search."""
    seen, successor = set(), Document.objects.filter(pk=document.pk).first()
    while successor and successor.pk not in seen:
        if successor.pk in older:
            raise UserError(gettext("A document cannot supersede itself, or one that supersedes it."))
        seen.add(successor.pk)
        successor = successor.superseded_by
