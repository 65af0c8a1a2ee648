import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from knowledge import access
from knowledge.models import Chunk
from ragsite.accounts.identity import Reader


@dataclass(frozen=True)
class Scope:
    """Narrows a search within what its reader may read. An empty field does not narrow."""

    collections: Sequence[str] = ()
    documents: Sequence[UUID] = ()
    tags: Sequence[str] = ()
    effective_from: datetime.date | None = None
    effective_to: datetime.date | None = None


def chunks_in(scope: Scope, reader: Reader) -> QuerySet[Chunk]:
    documents = access.searchable_documents(reader)
    if scope.collections:
        collections = [access.get_collection(reader, name) for name in scope.collections]
        documents = documents.filter(collection__in=collections)
    if scope.documents:
        documents = documents.filter(pk__in=scope.documents)
    if scope.tags:
        documents = documents.filter(tags__overlap=list(scope.tags))
    if scope.effective_from:
        documents = documents.filter(live_extraction__version__effective_date__gte=scope.effective_from)
    if scope.effective_to:
        documents = documents.filter(live_extraction__version__effective_date__lte=scope.effective_to)
    return Chunk.objects.filter(extraction__in=documents.values("live_extraction"))
