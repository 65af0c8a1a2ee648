"""What admins say about a document, as against what is in it."""

import datetime
from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from knowledge import access
from knowledge.actions.documents import Audience, announce_change, locked, record_about, set_audience
from knowledge.models import Collection, Document
from ragsite.accounts import audit
from ragsite.accounts.identity import Reader
from ragsite.errors import Refusal
from ragsite.text import clean_line
from ragsite.translation import gettext


@transaction.atomic
def retag_document(actor: Reader, document: Document, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    access.require_manager(actor)
    document, unwanted = locked(document), set(map(clean_line, remove))
    document.tags = [
        tag for tag in dict.fromkeys([*document.tags, *map(clean_line, add)]) if tag and tag not in unwanted
    ]
    document.save(update_fields=["tags"])


def set_review_date(actor: Reader, document: Document, date: datetime.date | None) -> None:
    access.require_manager(actor)
    Document.objects.filter(pk=document.pk).update(review_by=date)


@transaction.atomic
def set_effective_date(actor: Reader, document: Document, date: datetime.date) -> None:
    """Of the newest version. What the document supersedes drops out of search on that day."""
    access.require_manager(actor)
    version = document.versions.latest("number")
    document.supersedes.filter(superseded_from=version.effective_date).update(superseded_from=date)
    document.versions.filter(pk=version.pk).update(effective_date=date)
    for older in document.supersedes.values_list("pk", flat=True):
        announce_change(older)


@transaction.atomic
def set_superseded(actor: Reader, document: Document, older: Iterable[Document]) -> None:
    access.require_manager(actor)
    wanted = {each.pk for each in older}
    check_succession(document, wanted)
    document.supersedes.exclude(pk__in=wanted).update(superseded_by=None, superseded_from=None)
    Document.objects.filter(pk__in=wanted).exclude(superseded_by=document).update(
        superseded_by=document, superseded_from=document.versions.latest("number").effective_date
    )
    for each in wanted:
        announce_change(each)


def check_succession(document: Document, older: set[UUID]) -> None:
    """A circle would take every document in it out of search."""
    seen, successor = set(), Document.objects.filter(pk=document.pk).first()
    while successor and successor.pk not in seen:
        if successor.pk in older:
            raise Refusal(gettext("A document cannot supersede itself, or one that supersedes it."))
        seen.add(successor.pk)
        successor = successor.superseded_by


@transaction.atomic
def move_document(actor: Reader, document: Document, collection: Collection) -> None:
    """An archive takes its files along."""
    access.require_manager(actor)
    for each in (locked(document), *document.members.all()):
        if Document.objects.filter(collection=collection, path=each.path).exclude(pk=each.pk).exists():
            raise Refusal(
                gettext("{collection} already has a document at {path}.").format(collection=collection, path=each.path)
            )
        if Document.objects.filter(pk=each.pk).exclude(collection=collection).update(collection=collection):
            record_about(each, actor, audit.Action.PERMISSIONS_CHANGED, moved_to=collection.name)


@transaction.atomic
def narrow_document(actor: Reader, document: Document, audience: Audience | None) -> None:
    """None opens it to all its collection's readers. An archive's files follow it."""
    access.require_manager(actor)
    for each in (locked(document), *document.members.all()):
        set_audience(each, audience, actor)
