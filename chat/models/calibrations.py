from django.db import models


class Calibration(models.Model):
    """Weights for quoted answers, fitted to this site's questions. The newest for the models in use applies."""

    models_used = models.JSONField()
    weights = models.JSONField()  # As `chat.quoting.weights.Weights`.
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Calibration {self.pk}"
