from django.conf import settings
from django.db import models
from django.utils.translation import gettext, gettext_lazy

from chat.models.answers import Answer
from knowledge.models import Collection, Document


class EvalSet(models.Model):
    name = models.CharField(max_length=100, unique=True, verbose_name=gettext_lazy("name"))
    collection = models.ForeignKey(
        Collection,
        models.PROTECT,
        null=True,
        blank=True,
        help_text=gettext_lazy("Where to search. Empty: everywhere."),
        verbose_name=gettext_lazy("collection"),
    )
    imported_from = models.TextField(blank=True, editable=False)  # The file that `evaluate` reads it from.
    generating = models.PositiveIntegerField(default=0, editable=False)  # Questions still to be written.
    notice = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = gettext_lazy("question set")
        verbose_name_plural = gettext_lazy("question sets")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class EvalCase(models.Model):
    """A labelled question. Evidence is a quotation or a document's path, never a chunk, so it survives rechunking."""

    eval_set = models.ForeignKey(
        EvalSet, models.CASCADE, related_name="cases", verbose_name=gettext_lazy("question set")
    )
    question = models.TextField()
    history = models.JSONField(default=list, blank=True)
    is_answerable = models.BooleanField(gettext_lazy("the documents answer it"), default=True)
    answers = models.JSONField(default=list, blank=True)  # Any one of these is right.
    stance = models.CharField(
        gettext_lazy("yes or no"),
        max_length=3,
        choices=Answer.Stance,
        blank=True,
        help_text=gettext_lazy("The right reply, if the question is of that form."),
    )
    evidence = models.JSONField(default=list, blank=True)  # All of these are needed.
    documents = models.JSONField(default=list, blank=True)
    is_model_labelled = models.BooleanField(gettext_lazy("model-labelled"), default=False)
    written_from = models.ForeignKey(Document, models.CASCADE, null=True, editable=False, related_name="+")
    reviewed_evidence = models.ManyToManyField("chat.Evidence", editable=False, related_name="cases")  # For a purge.

    class Meta:
        verbose_name = gettext_lazy("question")
        verbose_name_plural = gettext_lazy("questions")
        ordering = ["pk"]

    def __str__(self) -> str:
        return gettext("Question {number}").format(number=self.pk)


class EvalRun(models.Model):
    class Status(models.TextChoices):
        RUNNING = "running", gettext_lazy("Running")
        DONE = "done", gettext_lazy("Done")
        STOPPED = "stopped", gettext_lazy("Stopped")
        FAILED = "failed", gettext_lazy("Failed")

    eval_set = models.ForeignKey(EvalSet, models.CASCADE, related_name="runs")
    # No user: the operator, who reads everything.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    closed_documents = models.PositiveIntegerField(null=True)  # How many the user could not read. Older runs lack it.
    options = models.JSONField()
    models_used = models.JSONField(default=dict)
    with_answers = models.BooleanField()
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    error = models.TextField(blank=True)
    case_count = models.PositiveIntegerField()
    figures = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = gettext_lazy("run")
        verbose_name_plural = gettext_lazy("runs")
        ordering = ["-pk"]

    def __str__(self) -> str:
        return gettext("Run {number}").format(number=self.pk)


class EvalResult(models.Model):
    """One case's result in a run. It is created empty when the run starts, with a copy of the case in `expected`."""

    run = models.ForeignKey(EvalRun, models.CASCADE, related_name="results")
    case = models.ForeignKey(EvalCase, models.SET_NULL, null=True, related_name="results")
    expected = models.JSONField()
    figures = models.JSONField(null=True)
    answer = models.TextField(blank=True)
    is_verified = models.BooleanField(default=False, db_default=False)  # A verified answer was served.
    passages = models.JSONField(default=list)
    documents = models.ManyToManyField(Document, related_name="+")  # Whose text it holds, so that a purge finds it.
    labelled_from = models.ManyToManyField(Document, related_name="+")  # The same, for `expected`.

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Result {self.pk}"
