from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, HashIndex
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy

from knowledge.models.documents import Collection, Document
from knowledge.models.origins import Origin
from knowledge.models.readers import ReaderList


class Decision(models.Model):
    """A move, narrowing, withdrawal or purge of a file, kept so that it applies again when the file comes back.

    It applies to a file that arrives in `collection` at this origin and path, or with one of these checksums.
    """

    class Kind(models.TextChoices):
        MOVED = "moved", gettext_lazy("Moved")
        NARROWED = "narrowed", gettext_lazy("Narrowed")
        WITHDRAWN = "withdrawn", gettext_lazy("Withdrawn")
        PURGED = "purged", gettext_lazy("Purged")

    REMOVALS = (Kind.WITHDRAWN, Kind.PURGED)

    kind = models.CharField(gettext_lazy("decision"), max_length=16, choices=Kind)
    collection = models.ForeignKey(
        Collection, models.CASCADE, related_name="decisions", verbose_name=gettext_lazy("collection")
    )
    origin = models.ForeignKey(Origin, models.PROTECT, related_name="+", verbose_name=gettext_lazy("origin"))
    path = models.TextField(gettext_lazy("path"))
    checksums = ArrayField(models.CharField(max_length=64), default=list)
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="decisions")  # None once purged.
    moved_to = models.ForeignKey(Collection, models.SET_NULL, null=True, related_name="+")
    readers = models.ForeignKey(ReaderList, models.PROTECT, null=True, related_name="+")
    # Made for the file's whole folder or archive, and not for this file in particular.
    is_inherited = models.BooleanField(default=False)
    created_at = models.DateTimeField(gettext_lazy("since"), default=timezone.now)

    class Meta:
        verbose_name = gettext_lazy("decision")
        verbose_name_plural = gettext_lazy("decisions")
        indexes = [
            HashIndex(fields=["path"], name="decision_by_path"),
            GinIndex(fields=["checksums"], name="decision_by_checksum"),
        ]

    def __str__(self) -> str:
        return self.path
