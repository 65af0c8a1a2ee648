"""The state that jobs keep between attempts."""

from django.db import models
from pgvector.django import HalfVectorField

from knowledge.models.index import EmbeddingSpace, Extraction


class Checkpoint(models.Model):
    """A parsed file, kept while its extraction waits to be embedded."""

    extraction = models.OneToOneField(Extraction, models.CASCADE, primary_key=True, related_name="+")
    parsed = models.JSONField()

    def __str__(self) -> str:
        return f"Checkpoint {self.pk}"


class PendingVector(models.Model):
    """A passage's vector, kept until its extraction is published or fails."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="+")
    space = models.ForeignKey(EmbeddingSpace, models.CASCADE, related_name="+")
    sha256 = models.CharField(max_length=64)  # Of the text that was embedded.
    vector = HalfVectorField()

    def __str__(self) -> str:
        return f"Pending vector {self.pk}"


class Erasure(models.Model):
    """A pending deletion of a stored original. The file stays if a version still refers to it."""

    name = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    purged_at = models.DateTimeField(null=True)  # None: it is left from an upload that did not commit.
    error = models.TextField(blank=True)  # Why the last attempt failed.

    def __str__(self) -> str:
        return self.name


class StalledJob(models.Model):
    """How many workers died while running a job. procrastinate's `attempts` also counts ordinary retries."""

    job_id = models.BigIntegerField(primary_key=True)
    deaths = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"Job {self.pk}"
