"""The search index. It is derived from the chunks, and search reads directly those that it does not hold yet."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models


class Segment(models.Model):
    """An inverted index of some extractions. `knowledge.index.postings` has the format."""

    # Never reused, not even after a restore, so a process may cache a directory under its id.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    size = models.PositiveIntegerField()  # Chunks.
    directory = models.BinaryField()
    outdated = ArrayField(models.BigIntegerField(), default=list)  # Extractions whose terms have changed since.

    def __str__(self) -> str:
        return f"Segment {self.pk}"


class Postings(models.Model):
    """The chunks of a segment that have a term."""

    pk = models.CompositePrimaryKey("segment", "term")
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="postings", db_index=False)
    term = models.TextField(db_collation="C")
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.term


class BinaryCodes(models.Model):
    """A segment's quantized vectors, in its directory's order. `knowledge.index.binary_quantization` reads them."""

    pk = models.CompositePrimaryKey("segment", "space")
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="codes", db_index=False)
    space = models.ForeignKey("knowledge.EmbeddingSpace", models.CASCADE, related_name="+", db_index=False)
    centroid = ArrayField(models.FloatField())
    norms = models.BinaryField()  # A big-endian float32 for each residual.
    signs = models.BinaryField()  # A bit for each dimension of each residual.

    def __str__(self) -> str:
        return f"Binary codes {self.pk}"
