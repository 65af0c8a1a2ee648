"""The API's request and response schemas. The command line prints the same shapes."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db.models import F
from ninja import Field, Schema
from pydantic import BaseModel, StringConstraints

from knowledge import access
from knowledge.actions.uploads import Outcome, Upload
from knowledge.models import Collection, Document, Extraction, Status
from knowledge.queries.duplicates import duplicate_warnings
from knowledge.queries.hidden_content import hidden_content_warnings
from knowledge.readers.audiences import NOBODY, Audience, Membership, document_readers
from knowledge.retrieval.followups import Message
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.scope import Scope
from ragsite.accounts.actions import find_group, find_user
from ragsite.accounts.identity import Reader
from ragsite.paging import Paging
from ragsite.text import clean, clean_line


class ReadersIn(BaseModel):
    groups: list[str] = []
    users: list[str] = []

    @classmethod
    def of(cls, audience: Audience) -> "ReadersIn":
        return cls(groups=sorted(map(str, audience.groups)), users=sorted(map(str, audience.users)))

    def audience(self) -> Audience:
        return Audience(map(find_group, self.groups), map(find_user, self.users))


class CollectionIn(Schema):
    name: str
    groups: list[str] | None = None
    everyone: bool | None = None
    managers: ReadersIn | None = Field(None, description="Who manages the collection. Only an admin may set this.")
    open_history: bool | None = Field(None, description="Readers may search and open earlier versions.")
    earlier_versions: bool = Field(False, description="Also give earlier versions their documents' readers.")


class CollectionOut(Schema):
    id: int
    name: str
    description: str
    groups: list[str]
    everyone: bool
    open_history: bool
    managers: ReadersIn | None = Field(description="Who manages the collection. Null unless you are an admin.")
    style: str
    chunk_tokens: int | None
    overlap_tokens: int | None
    writes_context: bool

    @staticmethod
    def resolve_groups(collection: Collection) -> list[str]:
        return sorted(group.name for group in collection.groups.all())

    @staticmethod
    def resolve_managers(collection: Collection, context: dict[str, Any]) -> ReadersIn | None:
        if not access.is_admin_or_operator(context["request"].user):
            return None
        return ReadersIn.of(Audience.of(collection.managers) or NOBODY)


class UploadIn(Schema):
    path: str = ""
    folder: str = Field("", description="The name of the folder that the file is part of, which is its origin.")
    collection: str = Field("", description="The collection's name. Required once any collection is closed.")
    groups: list[str] = Field([], description="Narrows the document to these groups and `users`.")
    users: list[str] = []
    effective_date: datetime.date | None = None


class DocumentQuery(Paging):
    q: str = Field("", description="Part of the title or the path.")
    collection: str = ""
    status: Status | None = None
    withdrawn: bool = Field(False, description="List the withdrawn documents that you manage instead.")


class DetailsIn(BaseModel, extra="forbid"):
    tags: list[Annotated[str, StringConstraints(max_length=50)]] | None = None
    effective_date: datetime.date | None = None
    review_by: datetime.date | None = Field(None, description="Null goes back to the document's own.")
    supersedes: list[UUID] | None = Field(None, description="The documents that leave search on its effective date.")
    collection: str | None = None
    readers: ReadersIn | None = Field(None, description="Null opens the document to all its collection's readers.")
    earlier_versions: bool = Field(False, description="Also give the document's earlier versions its readers.")
    read_hidden: bool | None = Field(None, description="Let every reader find the newest version's hidden content.")
    open_original: bool | None = Field(None, description="Let every reader download it, with all that it hides.")


class DocumentVersionOut(BaseModel, from_attributes=True):
    number: int
    sha256: str
    size: int
    effective_date: datetime.date
    date_source: str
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
    effective_date: datetime.date = Field(description="The one given, else its own, else the day of upload.")
    date_source: str = Field(description="`given`, `stated`, `source` or `upload`.")
    date_evidence: str = Field(description="The words that state the date.")
    review_by: datetime.date | None = Field(description="The one given, else its own.")
    properties: dict[str, str]
    withdrawn_at: datetime.datetime | None
    replaced: list[str] = Field([], description="For managers: the paths at which its newest version replaced another.")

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
        if Document.objects.filter(archive__in=documents).exists():  # Cheaper than building the rights query.
            files = access.readable_documents(reader).filter(archive__in=documents).order_by("path")
            for archive, pk, count in files.values_list("archive", "pk", "live_extraction__chunk_count"):
                members[archive][pk] = count or 0
        return cls._of_loaded(documents, reader, newest, live, members)

    @classmethod
    def of_new(cls, document: Document, reader: Reader) -> "DocumentOut":
        """Describe a document that has just been created. While it is queued, there is little to look up."""
        reading = document.newest_extraction
        if reading is None or reading.status != Status.QUEUED:
            return cls.of(document, reader)
        return cls._of_loaded([document], reader, {reading.pk: reading}, {}, defaultdict(dict))[0]

    @classmethod
    def _of_loaded(
        cls,
        documents: Sequence[Document],
        reader: Reader,
        newest: dict[int | None, Extraction],
        live: dict[UUID, Extraction],
        members: defaultdict[UUID, dict[UUID, int]],
    ) -> list["DocumentOut"]:
        checksums = {each.version.document_id: each.version.sha256 for each in newest.values()}
        duplicates = duplicate_warnings(reader, checksums)
        has_news = any(each.notices for each in documents) or any(
            each.version.number > 1 or each.hidden or each.covered for each in newest.values()
        )
        managed = set(access.managed_collections(reader).values_list("pk", flat=True)) if has_news or members else ()
        replaced = _replaced_members(reader, list(members))

        def describe(document: Document) -> "DocumentOut":
            reading = newest[document.newest_extraction_id]
            serving = live.get(document.pk)
            counts = members[document.pk]
            is_managed = document.collection_id in managed
            itself = [document.path] if reading.version.number > 1 and is_managed else []
            notices = [*document.notices, *hidden_content_warnings(reading)] if is_managed else []
            return cls(
                id=document.pk,
                filename=document.filename,
                path=document.path,
                title=serving.title if serving else document.title,
                collection=document.collection.name,
                version=reading.version.number,
                status=reading.status,
                error=reading.error or None,
                warnings=[*notices, *reading.warnings, *duplicates[document.pk]],
                chunks=serving.chunk_count if serving and not counts else sum(counts.values()),
                members=list(counts),
                tags=document.tags,
                effective_date=reading.version.effective_date,
                date_source=reading.version.date_source,
                date_evidence=reading.version.date_evidence,
                review_by=document.review_by or (serving.review_date if serving else None),
                properties=dict(serving.properties) if serving else {},
                withdrawn_at=document.withdrawn_at,
                replaced=[*itself, *replaced[document.pk]],
            )

        return list(map(describe, documents))


def _replaced_members(reader: Reader, archives: list[UUID]) -> defaultdict[UUID, list[str]]:
    """Return, for each archive, the paths of the members that its newest version replaced."""
    replaced = defaultdict(list)
    if archives:
        members = access.managed_documents(reader).filter(
            archive__in=archives,
            newest_extraction__version__number__gt=1,
            newest_extraction__version__created_at__gt=F("archive__newest_extraction__version__created_at"),
        )
        for archive, path in members.order_by("path").values_list("archive", "path"):
            replaced[archive].append(path)
    return replaced


class UploadOut(DocumentOut):
    readers: str = Field(description="Who may read the document, in words.")
    is_unchanged: bool = Field(description="The document had these bytes already.")
    left_out: None = None

    @classmethod
    def of_upload(cls, upload: Upload, reader: Reader) -> "UploadOut":
        described = (DocumentOut.of_new if upload.outcome == Outcome.NEW else DocumentOut.of)(upload.document, reader)
        described.warnings = list(dict.fromkeys([*upload.notices, *described.warnings]))
        described.replaced = [described.path] if upload.outcome == Outcome.REPLACED else []
        readers = document_readers(upload.document, Membership())
        is_unchanged = upload.outcome in (Outcome.UNCHANGED, Outcome.RETURNED)
        return cls(**described.model_dump(), readers=readers, is_unchanged=is_unchanged)


class LeftOutOut(BaseModel):
    """A folder's file that was not stored, because of an earlier decision."""

    id: None = None
    path: str
    status: Literal["left_out"] = "left_out"
    left_out: str = Field(description="Why the file was left out.")
    replaced: list[str] = []


class TextOut(Schema):
    text: str


class MessageIn(Schema):
    role: Literal["user", "assistant"]
    content: str


class FiltersIn(BaseModel, extra="forbid"):
    documents: list[UUID] = []
    attachments: list[UUID] = Field(default=[], description="Your own, to search beside the other documents.")
    tags: list[str] = []
    effective_from: datetime.date | None = None
    effective_to: datetime.date | None = None


class QuestionContextIn(Schema):
    """The fields that search and ask requests share."""

    collections: list[str] | None = None
    filters: FiltersIn | None = None
    history: list[MessageIn] | None = None
    deep: bool | None = Field(None, description="Whether to search in several steps. If omitted, the question decides.")
    as_of: datetime.date | None = Field(None, description="Use the versions that were in effect on this day.")

    def scope(self) -> Scope:
        filters = self.filters or FiltersIn()
        return Scope(
            [clean_line(name) for name in self.collections or ()],
            filters.documents,
            [clean_line(tag) for tag in filters.tags],
            filters.effective_from,
            filters.effective_to,
            self.as_of,
            filters.attachments,
        )

    def messages(self) -> list[Message]:
        return [Message(message.role, clean(message.content)) for message in self.history or ()]


class SearchIn(QuestionContextIn):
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
    notice: str = ""

    @classmethod
    def of(cls, passages: list[Passage], notice: str = "") -> "SearchOut":
        # The other fields have the names of a passage's own.
        results = [ResultOut(**vars(each), text=each.text, score=round(each.scores.final, 4)) for each in passages]
        return cls(results=results, notice=notice)
