from django.db import models
from django.utils.translation import gettext_lazy


class ModelServer(models.Model):
    """A model server's settings, as saved in the console. The environment takes precedence."""

    class Purpose(models.TextChoices):
        WRITER = "writer", gettext_lazy("language model")
        EMBEDDER = "embedder", gettext_lazy("embedding server")
        RERANKER = "reranker", gettext_lazy("reranking server")

    purpose = models.CharField(max_length=16, choices=Purpose, primary_key=True)
    preset = models.CharField(max_length=16, blank=True)
    url = models.CharField(max_length=500, blank=True)  # Empty: no server is used.
    model = models.CharField(max_length=500, blank=True)
    encrypted_key = models.TextField(blank=True)
    context_tokens = models.PositiveIntegerField(null=True)
    instructions = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.get_purpose_display()
