from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models
from django.utils.translation import gettext_lazy


class ReaderList(models.Model):
    """An access control list: it admits the people that it names, and the members of its groups.

    Where several lists apply, a reader must be on each. A list is never edited, so rows can share it and an earlier
    version can keep it. Deleting its last group leaves it empty, which admits nobody.
    """

    digest = models.CharField(max_length=64, unique=True)  # Of the ids that it was made with.
    groups = models.ManyToManyField(Group, related_name="+", verbose_name=gettext_lazy("groups"))
    users = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+", verbose_name=gettext_lazy("people"))

    def __str__(self) -> str:
        return f"Reader list {self.pk}"
