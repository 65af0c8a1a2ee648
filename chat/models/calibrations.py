from django.db import models

from chat.models.evaluation import EvalRun
from chat.models.reviews import Verdict


class Calibration(models.Model):
    """Weights for quoted answers, fitted to this site's questions. The newest for the models in use applies."""

    models_used = models.JSONField()
    weights = models.JSONField()  # As `chat.quoting.weights.Weights`.
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Calibration {self.pk}"


class CalibrationRun(models.Model):
    """A fit to reviewed answers, made in the background. Its weights change nothing until an admin applies them."""

    Status = EvalRun.Status

    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    error = models.TextField(blank=True)
    models_used = models.JSONField()
    question_count = models.PositiveIntegerField()
    proposal = models.JSONField(null=True)  # As `chat.evaluation.calibrating.Proposal`.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["status"], condition=models.Q(status="running"), name="one_calibration_run")
        ]

    def __str__(self) -> str:
        return f"Calibration run {self.pk}"


class CalibrationExample(models.Model):
    """A reviewed answer's part in a run, kept until the run ends. It holds numbers, and no text."""

    run = models.ForeignKey(CalibrationRun, models.CASCADE, related_name="examples")
    verdict = models.ForeignKey(Verdict, models.CASCADE, related_name="+")
    example = models.JSONField(null=True)  # As `chat.evaluation.fitting.Example`, once its question has been asked.

    def __str__(self) -> str:
        return f"Calibration example {self.pk}"
