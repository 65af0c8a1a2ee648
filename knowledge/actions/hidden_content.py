"""A manager's choices on what an original holds and does not show. Each holds for one version alone."""

from django.db import transaction
from django.db.models import QuerySet

from knowledge.actions.common import audit_document, lock_managed_document
from knowledge.actions.documents import start_extraction
from knowledge.models import Document, DocumentVersion
from ragsite.accounts import audit
from ragsite.accounts.identity import Reader


@transaction.atomic
def set_reads_hidden(actor: Reader, document: Document, is_read: bool) -> bool:
    """Let the newest version's hidden content into search, or take it out. Return whether that is a change."""
    document = lock_managed_document(actor, document)
    versions = _newest(document).filter(reads_hidden=not is_read)
    version = versions.filter(extractions__hidden__len__gt=0).first()
    if version is None or document.withdrawn_at:
        return False
    versions.update(reads_hidden=is_read)
    audit_document(document, actor, audit.Action.PERMISSIONS_CHANGED, version=version.number, read_hidden=is_read)
    start_extraction(document, version, is_bulk=False)
    return True


@transaction.atomic
def set_opens_original(actor: Reader, document: Document, is_open: bool) -> bool:
    """Let readers download the newest version despite what it hides, or no longer. Return whether that is a change."""
    document = lock_managed_document(actor, document)
    versions = _newest(document).filter(opens_original=not is_open)
    if (version := versions.first()) is None:
        return False
    versions.update(opens_original=is_open)
    audit_document(document, actor, audit.Action.PERMISSIONS_CHANGED, version=version.number, open_original=is_open)
    return True


def _newest(document: Document) -> QuerySet[DocumentVersion]:
    return document.versions.filter(pk=document.versions.latest("number").pk)
