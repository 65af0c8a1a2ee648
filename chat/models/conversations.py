import uuid

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy


class Conversation(models.Model):
    class Channel(models.TextChoices):
        WEB = "web"
        API = "api"
        COMMAND = "command"
        EVALUATION = "evaluation"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # No owner: asked by the operator, on the command line.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="conversations", db_index=False
    )
    channel = models.CharField(max_length=16, choices=Channel)
    title = models.CharField(max_length=200)
    is_pinned = models.BooleanField(default=False)
    # The link shows the turns up to `shared_at`, so that later questions stay private.
    share_key = models.UUIDField(null=True, unique=True)
    shared_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["owner", "-updated_at"], name="conversation_by_owner")]

    def __str__(self) -> str:
        # Not the title: admin pages name related rows, and admins may not read conversations.
        return f"Conversation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("conversation", args=[self.pk])


PEOPLE = (Conversation.Channel.WEB, Conversation.Channel.API)  # Not the operator or evaluation runs.


class Turn(models.Model):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    question = models.TextField()
    query = models.TextField(help_text=gettext_lazy("The question as it was searched for."))
    scope = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    # Its question, or an earlier one, was edited. The row stays, since it may have been reviewed or cited.
    is_replaced = models.BooleanField(default=False)
    replaced_at = models.DateTimeField(null=True)  # Older rows have none.
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Turn {self.pk}"
