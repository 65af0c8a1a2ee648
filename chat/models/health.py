"""What content health has found, and the questions that were sent to a collection's owners."""

# No page names these rows, so Django's own __str__ will do.
# ruff: noqa: DJ008
from django.conf import settings
from django.db import models

from chat.models.answers import Answer
from knowledge.models import Collection, Document, Extraction


class Referral(models.Model):
    """A question that its asker sent to a collection's owners. It is deleted with its conversation."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="referral")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    question = models.TextField()  # As it was sent, which is all that the owners see of the conversation.
    created_at = models.DateTimeField(auto_now_add=True)
    reply = models.TextField(blank=True)  # Empty if it was closed without one.
    closed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)
    # Purging the published reply erases this copy of it too.
    published_as = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")


class GapQuestion(models.Model):
    """An unanswered question's place in a knowledge gap. It holds none of the question's words."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")  # The nearest. Its collection has the gap.
    gap = models.BigIntegerField(null=True, db_index=True)  # The id of the cluster's first row. None until clustered.
    is_dismissed = models.BooleanField(default=False)


class ComparedExtraction(models.Model):
    """Marks an extraction that has been compared with its nearest neighbours."""

    extraction = models.OneToOneField(Extraction, models.CASCADE, primary_key=True, related_name="+")


class DocumentPair(models.Model):
    """Two documents that contradict each other or are near-duplicates, for as long as these extractions are live."""

    class Kind(models.TextChoices):
        CONTRADICTION = "contradiction"
        DUPLICATE = "duplicate"

    first = models.ForeignKey(Extraction, models.CASCADE, related_name="+", db_index=False)  # The lower id.
    second = models.ForeignKey(Extraction, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    overlap = models.FloatField(null=True)  # For near-duplicates, the Jaccard similarity of their shingles.
    was_in_answer = models.BooleanField(default=False)
    # The documents may have different managers, and each decides for their own.
    is_first_dismissed = models.BooleanField(default=False)
    is_second_dismissed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="document_pair_is_unique")]


class Contradiction(models.Model):
    """A sentence or table row from each of a pair's extractions, with its offsets there."""

    pair = models.ForeignKey(DocumentPair, models.CASCADE, related_name="contradictions", db_index=False)
    first_start = models.PositiveIntegerField()
    first_end = models.PositiveIntegerField()
    first_text = models.TextField()
    second_start = models.PositiveIntegerField()
    second_end = models.PositiveIntegerField()
    second_text = models.TextField()

    class Meta:
        ordering = ["first_start"]
        constraints = [
            models.UniqueConstraint(fields=["pair", "first_start", "second_start"], name="contradiction_is_unique")
        ]


class HealthMail(models.Model):
    """An owner's choice about the weekly mail. Without a row, they get it."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    is_wanted = models.BooleanField(default=True)
    week = models.DateField(null=True)  # The Monday of the last week that has been seen to.
