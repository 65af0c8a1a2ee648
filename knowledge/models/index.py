"""Extractions, their chunks and their embeddings."""

import datetime

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Value
from django.utils import timezone
from django.utils.translation import gettext_lazy
from pgvector.django import HalfVectorField

from knowledge.models.documents import DocumentVersion
from knowledge.text.blocks import Kind, Mark, MarkKind
from knowledge.text.chunking import searchable_text
from knowledge.text.layout import Span


class Status(models.TextChoices):
    QUEUED = "queued", gettext_lazy("Queued")
    PROCESSING = "processing", gettext_lazy("Processing")
    READY = "ready", gettext_lazy("Ready")
    FAILED = "failed", gettext_lazy("Failed")


class Waiting(models.Model):
    """Work that an outside server can hold up."""

    waiting_for = models.TextField(blank=True, editable=False)  # Why it is held up.
    retry_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True


class Extraction(Waiting):
    """The result of parsing a document version. Once it is ready, a trigger keeps its text from being changed."""

    class Stage(models.TextChoices):
        READING = "reading", gettext_lazy("Reading")
        EMBEDDING = "embedding", gettext_lazy("Embedding")

    BULKY = ("text", "spans", "boxes", "marks", "positions")
    PENDING = (Status.QUEUED, Status.PROCESSING)

    version = models.ForeignKey(DocumentVersion, models.CASCADE, related_name="extractions")
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.READING)
    progress = models.FloatField(default=0)  # The share of that stage that is done.
    error = models.TextField(blank=True)
    warnings = ArrayField(models.TextField(), default=list)
    # For managers: where the original holds what it does not show, and words that are blacked out.
    hidden = ArrayField(models.TextField(), db_default=[])
    covered = ArrayField(models.TextField(), db_default=[])
    is_outdated = models.BooleanField(db_default=False)  # An older parser made it, so its version is to be read again.
    shows_hidden = models.BooleanField(db_default=False)  # It has what a later reading of its version leaves out.

    title = models.CharField(max_length=200, blank=True)
    name = models.TextField(blank=True, db_index=True)  # The title's terms, by which other texts mention it.
    series = models.TextField(blank=True, db_default="")  # The title as all the document's editions would have it.
    properties = models.JSONField(db_default=Value([], models.JSONField()))  # Pairs of name and value.
    review_date = models.DateField(null=True)  # As the document states it.
    language = models.CharField(max_length=2, blank=True)
    media_type = models.CharField(max_length=100, blank=True)
    text = models.TextField(blank=True)
    # Arrays in the shape of `knowledge.text.layout`: Span, (offset, page), Box, Mark and (offset, position).
    spans = models.JSONField(default=list)
    page_starts = models.JSONField(default=list)
    boxes = models.JSONField(default=list)
    marks = models.JSONField(db_default=Value([], models.JSONField()))
    positions = models.JSONField(db_default=Value([], models.JSONField()))
    picture_names = ArrayField(models.TextField(), db_default=[])  # Of the files beside it that it shows.
    chunk_count = models.PositiveIntegerField(default=0)
    segment = models.ForeignKey("knowledge.Segment", models.SET_NULL, null=True, related_name="extractions")
    awaits_context = models.BooleanField(default=False)  # A language model has yet to contextualize its chunks.

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["id"], condition=models.Q(segment=None, chunk_count__gt=0), name="extraction_is_loose"
            ),
            models.Index(fields=["id"], condition=models.Q(awaits_context=True), name="extraction_awaits_context"),
            models.Index(fields=["version"], condition=models.Q(is_outdated=True), name="extraction_is_outdated"),
            models.Index(fields=["series"], name="extraction_by_series"),
        ]

    def __str__(self) -> str:
        return f"Extraction {self.pk}"

    def laid_out_spans(self) -> list[Span]:
        return [Span(Kind(kind), *rest) for kind, *rest in self.spans]

    def laid_out_marks(self) -> list[Mark]:
        return [Mark(MarkKind(kind), *rest) for kind, *rest in self.marks]

    @property
    def overdue_since(self) -> datetime.date | None:
        """Return the day on which the document was due for review, if that has come."""
        due = self.version.document.review_by or self.review_date
        return due if due and due <= timezone.localdate() else None

    @classmethod
    def bulky_fields(cls, *relations: str) -> list[str]:
        """Return the field names to `defer` when extractions are joined only for their status or title."""
        return [f"{relation}__{field}" for relation in relations for field in cls.BULKY]


class Chunk(models.Model):
    """An immutable slice of an extraction: `text` is `extraction.text[start:end]`."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="chunks", db_index=False)
    position = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    page = models.PositiveIntegerField(null=True)
    text = models.TextField()
    headings = ArrayField(models.TextField(), default=list)
    context = models.TextField(blank=True)
    generated_context = models.TextField(blank=True)  # A further context, written by a language model.
    table_header = models.TextField(blank=True)
    terms = SearchVectorField()
    term_count = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["extraction", "position"], name="chunk_position_is_unique")]

    def __str__(self) -> str:
        return f"Chunk {self.pk}"

    @property
    def searchable_text(self) -> str:
        return searchable_text(f"{self.context}\n{self.generated_context}".strip(), self.table_header, self.text)


class Acronym(models.Model):
    """An acronym and its expansion, tied to the chunk that defines it so that only that chunk's readers use it."""

    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="acronyms")
    short = models.CharField(max_length=10, db_index=True)
    long = models.TextField()
    terms = ArrayField(models.TextField())

    class Meta:
        indexes = [GinIndex(fields=["terms"], name="acronym_terms")]

    def __str__(self) -> str:
        return self.short


class EmbeddingSpace(Waiting):
    """An embedding model with its revision and prefixes. Vectors of two spaces are never compared."""

    model = models.CharField(max_length=500)
    revision = models.CharField(max_length=64)
    width = models.PositiveIntegerField(default=0)  # Zero until the model has been loaded.
    query_prefix = models.CharField(max_length=500, blank=True)
    passage_prefix = models.CharField(max_length=500, blank=True)
    reranker = models.CharField(max_length=500, blank=True)  # For the same languages. Empty: the English one.
    is_remote = models.BooleanField(default=False)  # On the embedding server.
    # A fixed text's vector, which shows when a server's weights change, since a server names no revision.
    probe = models.JSONField(null=True)
    is_active = models.BooleanField(default=False)
    is_wanted = models.BooleanField(default=False)  # Being filled, to take over from the active one.
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = gettext_lazy("embedding model")
        verbose_name_plural = gettext_lazy("embedding models")
        constraints = [
            models.UniqueConstraint(
                fields=["is_active"], condition=models.Q(is_active=True), name="one_space_is_active"
            )
        ]

    def __str__(self) -> str:
        return self.model


class Embedding(models.Model):
    """A chunk's vector in one space. The column has no fixed width, since each space has its own."""

    space = models.ForeignKey(EmbeddingSpace, models.CASCADE, related_name="embeddings", db_index=False)
    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="embeddings", db_index=False)
    vector = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chunk", "space"], name="one_vector_per_space")]

    def __str__(self) -> str:
        return f"Embedding {self.pk}"
