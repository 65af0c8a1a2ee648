from django.db import models
from django.utils import timezone


class Tuning(models.Model):
    """The search options that differ from their defaults. The newest row is live; the others are its history."""

    options = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Tuning {self.pk}"
