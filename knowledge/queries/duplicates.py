"""Documents whose newest versions are the same bytes. They take each other's places in an answer's sources."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils.translation import gettext

from knowledge import access
from knowledge.models import Document, DocumentVersion
from ragsite.accounts.identity import Reader

MOST_NAMED = 3
_CONTENT = "newest_extraction__version__sha256"


def with_duplicates(reader: Reader, documents: QuerySet[Document]) -> QuerySet[Document]:
    twins = access.readable_documents(reader).filter(**{_CONTENT: OuterRef(_CONTENT)}).exclude(pk=OuterRef("pk"))
    return documents.filter(Exists(twins), withdrawn_at=None)


def duplicate_warnings(reader: Reader, contents: Mapping[UUID, str]) -> dict[UUID, list[str]]:
    """`contents` has the SHA-256 of each document's newest version."""
    if not DocumentVersion.objects.filter(sha256__in=contents.values())[len(set(contents.values())) :].exists():
        return {document: [] for document in contents}
    alike = access.readable_documents(reader).filter(**{f"{_CONTENT}__in": set(contents.values())})
    oldest = alike.annotate(age=Window(RowNumber(), _CONTENT, "created_at")).filter(age__lte=MOST_NAMED + 1)
    places = list(oldest.order_by("created_at").values_list("pk", _CONTENT, "path", "collection__name"))
    return {
        document: [
            gettext("The same file is also at “{path}” in {collection}.").format(path=path, collection=collection)
            for pk, content, path, collection in places
            if content == own and pk != document
        ][:MOST_NAMED]
        for document, own in contents.items()
    }
