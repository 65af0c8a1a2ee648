"""What the API takes and gives. The command line prints the same shapes."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Literal
from uuid import UUID

from ninja import Field, Schema
from pydantic import BaseModel, StringConstraints

from knowledge import access
from knowledge.duplicates import duplicate_warnings
from knowledge.models import Collection, Document, Extraction, Status
from knowledge.retrieval.followups import Message
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.scope import Scope
from ragsite.accounts.identity import Reader
from ragsite.paging import Paging
from ragsite.text import clean, clean_line


class CollectionIn(Schema):
    name: str
    groups: list[str] | None = None
    everyone: bool | None = None


class CollectionOut(Schema):
    id: int
    name: str
    groups: list[str]
    everyone: bool

    @staticmethod
    def resolve_groups(collection: Collection) -> list[str]:
        return sorted(group.name for group in collection.groups.all())


class UploadIn(Schema):
    path: str = ""
    collection: str = ""
    groups: list[str] = Field([], description="Narrows the document to these groups and `users`.")
    users: list[str] = []
    effective_date: datetime.date | None = None


class DocumentQuery(Paging):
    q: str = Field("", description="Part of the title or the path.")
    collection: str = ""
    status: Status | None = None


class ReadersIn(BaseModel, extra="forbid"):
    groups: list[str] = []
    users: list[str] = []


class DetailsIn(BaseModel, extra="forbid"):
    tags: list[Annotated[str, StringConstraints(max_length=50)]] | None = None
    effective_date: datetime.date | None = None
    collection: str | None = None
    readers: ReadersIn | None = Field(None, description="Null opens it to all who read its collection.")


class VersionOut(BaseModel, from_attributes=True):
    number: int
    sha256: str
    size: int
    effective_date: datetime.date
    created_at: datetime.datetime


class DocumentOut(BaseModel):
    id: UUID
    filename: str
    path: str
    title: str
    collection: str
    version: int
    status: str
    error: str | None
    warnings: list[str]
    chunks: int
    members: list[UUID] = Field([], description="For an archive: the documents that its files became.")
    tags: list[str] = []

    @classmethod
    def of(cls, document: Document, reader: Reader) -> "DocumentOut":
        return cls.of_each([document], reader)[0]

    @classmethod
    def of_each(cls, documents: Sequence[Document], reader: Reader) -> list["DocumentOut"]:
        extractions = Extraction.objects.select_related("version").defer(*Extraction.BULKY, "page_starts")
        newest = extractions.in_bulk([document.newest_extraction_id for document in documents])
        # Read second: if the newest is ready by now, the pointer has moved as well.
        live = {each.version.document_id: each for each in extractions.filter(live_for__in=documents)}
        members: defaultdict[UUID, dict[UUID, int]] = defaultdict(dict)
        if Document.objects.filter(archive__in=documents).exists():  # Building the rights query takes longer.
            files = access.readable_documents(reader).filter(archive__in=documents).order_by("path")
            for archive, pk, count in files.values_list("archive", "pk", "live_extraction__chunk_count"):
                members[archive][pk] = count or 0
        duplicates = duplicate_warnings(
            reader, {each.version.document_id: each.version.sha256 for each in newest.values()}
        )

        def describe(document: Document) -> "DocumentOut":
            reading, serving, counts = (
                newest[document.newest_extraction_id],
                live.get(document.pk),
                members[document.pk],
            )
            return cls(
                id=document.pk,
                filename=document.filename,
                path=document.path,
                title=serving.title if serving else document.title,
                collection=document.collection.name,
                version=reading.version.number,
                status=reading.status,
                error=reading.error or None,
                warnings=[*reading.warnings, *duplicates[document.pk]],
                chunks=serving.chunk_count if serving and not counts else sum(counts.values()),
                members=list(counts),
                tags=document.tags,
            )

        return list(map(describe, documents))


class TextOut(Schema):
    text: str


class MessageIn(Schema):
    role: Literal["user", "assistant"]
    content: str


class FiltersIn(BaseModel, extra="forbid"):
    documents: list[UUID] = []
    tags: list[str] = []
    effective_from: datetime.date | None = None
    effective_to: datetime.date | None = None


class InquiryIn(Schema):
    """What searching and asking have in common."""

    collections: list[str] | None = None
    filters: FiltersIn | None = None
    history: list[MessageIn] | None = None
    deep: bool | None = Field(None, description="Several look-ups for one question. Left out, the question decides.")
    as_of: datetime.date | None = Field(None, description="Uses the versions that were in effect on this day.")

    def scope(self) -> Scope:
        filters = self.filters or FiltersIn()
        return Scope(
            [clean_line(name) for name in self.collections or ()],
            filters.documents,
            [clean_line(tag) for tag in filters.tags],
            filters.effective_from,
            filters.effective_to,
            self.as_of,
        )

    def messages(self) -> list[Message]:
        return [Message(message.role, clean(message.content)) for message in self.history or ()]


class SearchIn(InquiryIn):
    query: str
    k: int = 10


class ResultOut(BaseModel):
    document_id: UUID
    filename: str
    title: str
    headings: list[str]
    version: int
    effective_date: datetime.date | None = None
    page: int | None
    text: str
    score: float


class SearchOut(BaseModel):
    results: list[ResultOut]

    @classmethod
    def of(cls, passages: list[Passage]) -> "SearchOut":
        return cls(
            results=[
                ResultOut(
                    document_id=passage.document_id,
                    filename=passage.filename,
                    title=passage.title,
                    headings=list(passage.headings),
                    version=passage.version,
                    effective_date=passage.effective_date,
                    page=passage.page,
                    text=passage.text,
                    score=round(passage.scores.final, 4),
                )
                for passage in passages
            ]
        )
