from django.db import models
from django.db.models.functions import Coalesce
from django.utils.translation import gettext, gettext_lazy

from knowledge.text.paths import MAX_PATH_LENGTH


class Origin(models.Model):
    """Where files come from. Only a file of the same origin becomes a document's next version."""

    class Kind(models.TextChoices):
        UPLOADS = "uploads", gettext_lazy("Single uploads")
        FOLDER = "folder", gettext_lazy("Folder")
        ARCHIVE = "archive", gettext_lazy("Archive")
        SOURCE = "source", gettext_lazy("Source")
        # For documents that predate origins. The first origin that brings the same path takes the document over.
        UNKNOWN = "unknown", gettext_lazy("Not recorded")

    kind = models.CharField(max_length=16, choices=Kind)
    name = models.CharField(max_length=MAX_PATH_LENGTH, blank=True)  # For an archive, its path in its own origin.
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")  # An archive's own origin.
    location = models.TextField(blank=True)  # A source's settings, to recognise it if it is set up again.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "kind",
                "name",
                Coalesce("parent", 0, output_field=models.BigIntegerField()),
                condition=~models.Q(kind="source"),
                name="origin_is_unique",
            )
        ]

    def __str__(self) -> str:
        if not self.name:
            return self.get_kind_display()
        return gettext("{kind} “{name}”").format(kind=self.get_kind_display(), name=self.name)
