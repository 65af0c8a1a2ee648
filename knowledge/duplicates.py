"""Documents whose newest versions are the same bytes. They take each other's places in an answer's sources."""

from django.db.models import Exists, OuterRef, QuerySet

from knowledge import access
from knowledge.models import Document
from ragsite.accounts.identity import Reader

MOST_NAMED = 3
_CONTENT = "newest_extraction__version__sha256"


def with_duplicates(documents: QuerySet[Document]) -> QuerySet[Document]:
    twins = Document.objects.filter(**{_CONTENT: OuterRef(_CONTENT)}, withdrawn_at=None).exclude(pk=OuterRef("pk"))
    return documents.filter(Exists(twins), withdrawn_at=None)


def duplicate_warnings(reader: Reader, document: Document) -> list[str]:
    content = Document.objects.filter(pk=document.pk).values(_CONTENT)
    twins = access.readable_documents(reader).filter(**{f"{_CONTENT}__in": content}).exclude(pk=document.pk)
    places = twins.order_by("created_at").values_list("path", "collection__name")[:MOST_NAMED]
    return [f"The same file is also at “{path}” in {collection}." for path, collection in places]
