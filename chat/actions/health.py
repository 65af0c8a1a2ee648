"""Recording what content health finds, and what owners decide about it."""

import datetime
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext

from chat import access
from chat.models import Contradiction, DocumentPair, GapQuestion, HealthMail
from knowledge.access import get_managed_document, manages, require_console
from knowledge.actions.common import lock_library
from knowledge.actions.details import confirm_edition, set_review_date
from knowledge.actions.documents import withdraw_document
from knowledge.models import Document, Extraction
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import User
from ragsite.errors import NotFound, UserError
from ragsite.jobs import enqueue

COMPARE_TASK, CLUSTER_TASK = "chat.compare_documents", "chat.cluster_unanswered"


class Statement(NamedTuple):
    extraction_id: int
    start: int
    end: int
    text: str


def queue_checks(actor: Reader) -> None:
    """Look for new findings now, ahead of the schedule."""
    require_console(actor)
    enqueue(COMPARE_TASK)
    enqueue(CLUSTER_TASK)


@transaction.atomic
def record_duplicates(one: int, other: int, overlap: float) -> None:
    """Store that these extractions are near-duplicates. If they also contradict each other, that is what is shown."""
    if pair := _pair_of(one, other, DocumentPair.Kind.DUPLICATE):
        DocumentPair.objects.filter(pk=pair.pk).update(overlap=overlap)


@transaction.atomic
def record_contradiction(statements: Iterable[Statement], was_in_answer: bool = False) -> None:
    """Store that two statements, of two extractions, contradict each other. Idempotent."""
    first, second = sorted(statements)
    if (pair := _pair_of(first.extraction_id, second.extraction_id, DocumentPair.Kind.CONTRADICTION)) is None:
        return
    stored = DocumentPair.objects.filter(pk=pair.pk)
    if pair.kind == DocumentPair.Kind.DUPLICATE:  # Whoever dismissed them as copies did not know of this.
        stored.update(kind=DocumentPair.Kind.CONTRADICTION, is_first_dismissed=False, is_second_dismissed=False)
    if was_in_answer and not pair.was_in_answer:
        stored.update(was_in_answer=True)
    row = Contradiction(
        pair=pair,
        first_start=first.start,
        first_end=first.end,
        first_text=first.text,
        second_start=second.start,
        second_end=second.end,
        second_text=second.text,
    )
    Contradiction.objects.bulk_create([row], ignore_conflicts=True)


@transaction.atomic
def set_pair_dismissed(actor: Reader, pair_id: int, is_dismissed: bool) -> None:
    """Hide the pair from the managers of the actor's documents in it, until either has a new version; or undo that."""
    pair = access.get_document_pair(actor, pair_id)
    sides = {"is_first_dismissed": pair.first, "is_second_dismissed": pair.second}
    own = [name for name, extraction in sides.items() if manages(actor, extraction.version.document.collection_id)]
    DocumentPair.objects.filter(pk=pair.pk).update(**dict.fromkeys(own, is_dismissed))


@transaction.atomic
def supersede_in_pair(actor: Reader, pair_id: int, kept_id: str) -> Document:
    """Make this document of the pair supersede the other, and return the other."""
    kept, other = _locked_documents(actor, pair_id, kept_id)
    confirm_edition(actor, kept, other)
    return other


@transaction.atomic
def withdraw_from_pair(actor: Reader, pair_id: int, document_id: str) -> Document:
    document, _ = _locked_documents(actor, pair_id, document_id)
    withdraw_document(actor, document)
    return document


def mark_reviewed(actor: Reader, document_id: UUID | str, next_review: datetime.date) -> Document:
    if next_review <= timezone.localdate():
        raise UserError(gettext("The next review must be on a later day than today."))
    set_review_date(actor, document := get_managed_document(actor, document_id), next_review)
    return document


def dismiss_gap(actor: Reader, gap: int) -> None:
    """Hide the gap's questions so far. If people go on asking, it comes back."""
    questions = access.gap_questions(actor).filter(gap=gap)
    if not GapQuestion.objects.filter(pk__in=questions.values("pk")).update(is_dismissed=True):
        raise NotFound(gettext("There is no such knowledge gap."))


def set_weekly_mail(user: User, is_wanted: bool) -> None:
    HealthMail.objects.update_or_create(user=user, defaults={"is_wanted": is_wanted})


def _locked_documents(actor: Reader, pair_id: int, named_id: str) -> tuple[Document, Document]:
    """Return the pair's named document and then the other."""
    lock_library()  # First, or two managers could each withdraw one and leave neither.
    pair = access.get_document_pair(actor, pair_id)
    first, second = pair.first.version.document, pair.second.version.document
    if named_id not in (str(first.pk), str(second.pk)):
        raise NotFound(gettext("There is no such document."))
    return (first, second) if named_id == str(first.pk) else (second, first)


def _pair_of(one: int, other: int, kind: str) -> DocumentPair | None:
    """Return the extractions' pair, new if need be, or None if one has been purged. A new reading keeps dismissals."""
    extractions = Extraction.objects.filter(pk__in=[one, other]).order_by("pk")
    versions = dict(extractions.values_list("pk", "version"))
    if len(versions) < 2:
        return None
    (first, first_version), (second, second_version) = versions.items()
    is_same = Q(first__version=first_version, second__version=second_version)
    is_swapped = Q(first__version=second_version, second__version=first_version)
    defaults: dict[str, object] = {"kind": kind}
    earlier = DocumentPair.objects.filter(is_same | is_swapped).order_by("pk")
    if row := earlier.values_list("kind", "first__version", "is_first_dismissed", "is_second_dismissed").last():
        earlier_kind, version, *dismissed = row
        is_first, is_second = dismissed if version == first_version else reversed(dismissed)
        if kind in (earlier_kind, DocumentPair.Kind.DUPLICATE):
            defaults |= {"is_first_dismissed": is_first, "is_second_dismissed": is_second}
    return DocumentPair.objects.get_or_create(first_id=first, second_id=second, defaults=defaults)[0]
