"""Finding documents whose newest versions have the same bytes, since copies compete among an answer's sources."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils.translation import gettext

from knowledge import access
from knowledge.models import Document, DocumentVersion
from ragsite.accounts.identity import Reader

MAX_WARNINGS = 3
_CHECKSUM = "newest_extraction__version__sha256"


def with_duplicates(reader: Reader, documents: QuerySet[Document]) -> QuerySet[Document]:
    copies = access.readable_documents(reader).filter(**{_CHECKSUM: OuterRef(_CHECKSUM)}).exclude(pk=OuterRef("pk"))
    return documents.filter(Exists(copies), withdrawn_at=None)


def duplicate_warnings(reader: Reader, checksums: Mapping[UUID, str]) -> dict[UUID, list[str]]:
    """Return warnings that name each document's readable copies, given the SHA-256 of its newest version."""
    if not DocumentVersion.objects.filter(sha256__in=checksums.values())[len(set(checksums.values())) :].exists():
        return {document: [] for document in checksums}
    copies = access.readable_documents(reader).filter(**{f"{_CHECKSUM}__in": set(checksums.values())})
    oldest = copies.annotate(age=Window(RowNumber(), _CHECKSUM, "created_at")).filter(age__lte=MAX_WARNINGS + 1)
    places = list(oldest.order_by("created_at").values_list("pk", _CHECKSUM, "path", "collection__name"))
    return {
        document: [
            gettext("The same file is also at “{path}” in {collection}.").format(path=path, collection=collection)
            for pk, checksum, path, collection in places
            if checksum == own and pk != document
        ][:MAX_WARNINGS]
        for document, own in checksums.items()
    }
