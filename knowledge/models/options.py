from django.db import models
from django.utils import timezone


class SavedOptions(models.Model):
    """The search and answer options that differ from their defaults. The newest row is live; the rest are history."""

    options = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Saved options {self.pk}"
