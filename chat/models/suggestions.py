import datetime

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy

from chat.models.dependencies import Dependency
from knowledge.models import Extraction


class Suggestion(models.Model):
    """A question that was made from a document, and tried. One that failed is kept, so that it is not tried again."""

    # Other documents and settings change what a question finds, and a model may have been out.
    LIFETIME, LIFETIME_IF_FAILED = datetime.timedelta(days=30), datetime.timedelta(days=7)

    class Kind(models.TextChoices):
        """The `Answer.Kind` that the question calls for."""

        FACT = "fact", gettext_lazy("Look up")
        SUMMARY = "summary", gettext_lazy("Summarise")
        STEPS = "steps", gettext_lazy("Step by step")
        CALCULATION = "calculation", gettext_lazy("Calculate")
        CHANGES = "changes", gettext_lazy("What changed")
        COMPARISON = "comparison", gettext_lazy("Compare")

    extraction = models.ForeignKey(Extraction, models.PROTECT, related_name="+", db_index=False)  # A dependency too.
    kind = models.CharField(max_length=16, choices=Kind)
    offset = models.PositiveIntegerField()  # Of what it was made from, in the extraction's text.
    question = models.TextField(blank=True)
    is_answered = models.BooleanField()
    checked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["extraction", "kind", "offset"], name="suggestion_is_unique")]

    def __str__(self) -> str:
        return f"Suggestion {self.pk}"


class SuggestionDependency(Dependency):
    """An extraction that the question was made from, or that its answer used."""

    suggestion = models.ForeignKey(Suggestion, models.CASCADE, related_name="dependencies")
    is_earlier_version = models.BooleanField(default=False)  # It was out of search already, and was compared.
