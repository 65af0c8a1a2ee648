from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy

from knowledge.models.documents import Collection, Document
from knowledge.models.origins import Origin


class Source(models.Model):
    """An external location whose files are synced into a collection."""

    class Interval(models.IntegerChoices):
        MANUAL = 0, gettext_lazy("Only when asked")
        MINUTES = 5, gettext_lazy("Every 5 minutes")
        HOURLY = 60, gettext_lazy("Every hour")
        DAILY = 1440, gettext_lazy("Every day")
        WEEKLY = 10080, gettext_lazy("Every week")

    class Activity(models.TextChoices):
        IDLE = "idle", gettext_lazy("Idle")
        QUEUED = "queued", gettext_lazy("Queued")
        SYNCING = "syncing", gettext_lazy("Syncing")

    class Health(models.TextChoices):
        UNKNOWN = "unknown", gettext_lazy("Not synced yet")
        GOOD = "good", gettext_lazy("In sync")
        WARNING = "warning", gettext_lazy("Needs a look")
        UNREACHABLE = "unreachable", gettext_lazy("Not synced")

    name = models.CharField(max_length=100, unique=True, verbose_name=gettext_lazy("name"))
    kind = models.CharField(max_length=30)
    collection = models.ForeignKey(
        Collection,
        models.PROTECT,
        related_name="sources",
        help_text=gettext_lazy("Decides who can read the files."),
        verbose_name=gettext_lazy("collection"),
    )
    origin = models.OneToOneField(Origin, models.PROTECT, editable=False, related_name="source")
    settings = models.JSONField(default=dict)
    secrets = models.TextField(blank=True)  # The settings that are never shown again, encrypted.
    interval = models.PositiveIntegerField(gettext_lazy("sync"), choices=Interval, default=Interval.HOURLY)  # Minutes.

    activity = models.CharField(max_length=16, choices=Activity, default=Activity.IDLE)
    health = models.CharField(max_length=16, choices=Health, default=Health.UNKNOWN)
    summary = models.TextField(blank=True)
    problems = models.JSONField(default=list)
    held_removals = models.PositiveIntegerField(default=0)  # Missing or doubtful files that stopped the sync.
    synced_at = models.DateTimeField(gettext_lazy("last tried"), null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = gettext_lazy("source")
        verbose_name_plural = gettext_lazy("sources")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class SourceItem(models.Model):
    """A file's state at the last sync. If its document was purged, `document` is None and `memo` has its path."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="items")
    key = models.TextField()
    fingerprint = models.TextField()
    memo = models.JSONField(default=dict)
    document = models.OneToOneField(Document, models.SET_NULL, null=True, related_name="source_item")

    def __str__(self) -> str:
        return f"Item {self.pk}"
