# No page names these rows, so Django's own __str__ will do.
# ruff: noqa: DJ008
from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy

from chat.models.answers import Answer
from chat.text.markdown import escape
from knowledge.models import Chunk, Extraction


class Feedback(models.Model):
    """The asker's rating and flag. A rating is only counted; a flag shows the answer to reviewers."""

    class Reason(models.TextChoices):
        WRONG = "wrong", gettext_lazy("It is wrong")
        SOURCE = "source", gettext_lazy("The source does not say this")
        OUTDATED = "outdated", gettext_lazy("It is out of date")
        INCOMPLETE = "incomplete", gettext_lazy("Something is missing")
        OTHER = "other", gettext_lazy("Something else")

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="feedback")
    rating = models.SmallIntegerField(default=0)  # 1, -1, or 0 for none.
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    comment = models.TextField(blank=True)
    updated_at = models.DateTimeField(auto_now=True)


class Review(models.Model):
    """An answer's place in the reviewers' queue."""

    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True, related_name="review")
    is_flagged = models.BooleanField(default=False)
    is_unconfirmed = models.BooleanField(default=False)
    is_sampled = models.BooleanField(default=False)
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    is_open = models.BooleanField(default=True, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)


class ReviewSearchHit(models.Model):
    """An extraction that a reviewer's search showed them since their last correction of this answer."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="search_hits", db_index=False)
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["review", "reviewer", "extraction"], name="search_hit_is_unique")
        ]


class Evidence(models.Model):
    """A span that a reviewer ticked as holding the right answer. Only its document's readers see what cites it."""

    chunk = models.ForeignKey(Chunk, models.PROTECT, related_name="+")
    start = models.PositiveIntegerField()  # In the extraction's text.
    end = models.PositiveIntegerField()
    quote = models.TextField()

    class Meta:
        ordering = ["pk"]


class Verdict(models.Model):
    """A reviewer's judgement, kept immutable by a trigger. The latest counts; a correction stands until replaced."""

    class Result(models.TextChoices):
        RIGHT = "right", gettext_lazy("Right")
        PARTLY = "partly", gettext_lazy("Partly right")
        WRONG = "wrong", gettext_lazy("Wrong")
        UNANSWERABLE = "unanswerable", gettext_lazy("The documents have no answer")

    class Support(models.TextChoices):
        SUPPORTS = "supports", gettext_lazy("Supports it")
        PARTLY = "partly", gettext_lazy("Partly")
        DOES_NOT = "does_not", gettext_lazy("Does not")

    class Cause(models.TextChoices):
        DOCUMENT = "document", gettext_lazy("Document: wrong, old or missing")
        RETRIEVAL = "retrieval", gettext_lazy("Retrieval: the passage was not found")
        WRITING = "writing", gettext_lazy("Writing: the passage was misused")

    review = models.ForeignKey(Review, models.CASCADE, related_name="verdicts")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    result = models.CharField(max_length=16, choices=Result)
    citations = models.JSONField(default=dict)  # A `Support` for each citation's id.
    cause = models.CharField(max_length=16, choices=Cause, blank=True)
    correction = models.TextField(blank=True)
    is_retracted = models.BooleanField(default=False)  # A later verdict took the correction back.
    evidence = models.ManyToManyField(Evidence, related_name="verdicts")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    @property
    def standing_correction(self) -> str:
        return "" if self.is_retracted else self.correction


class VerifiedAnswer(models.Model):
    """A reviewer's or owner's answer, served in place of a written one while the versions that it quotes are live."""

    question = models.TextField()
    key = models.CharField(max_length=64, db_index=True)  # Equal for the same question, however it is typed.
    terms = ArrayField(models.TextField(), default=list)  # The question's, by which its rewordings find it.
    text = models.TextField()
    markdown = models.TextField(blank=True)  # The text with its code, lists and links. Older rows have none.
    stance = models.CharField(max_length=3, choices=Answer.Stance, blank=True)
    evidence = models.ManyToManyField(Evidence, related_name="verified_answers")
    verdict = models.ForeignKey(Verdict, models.SET_NULL, null=True, related_name="verified_answers")
    published_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    is_retired = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    @property
    def served_text(self) -> str:
        """Return the Markdown that its markers follow. After a table they need a line of their own."""
        text = self.markdown or escape(self.text)
        return f"{text}\n\n" if self.markdown.endswith(("|", "~~~")) else text
