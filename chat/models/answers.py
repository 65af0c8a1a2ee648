# No page names these rows, so Django's own __str__ will do.
# ruff: noqa: DJ008
import uuid

from django.db import models
from django.db.models.functions import MD5
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy

from chat.models.conversations import Turn
from knowledge.models import Chunk

SMALL_TALK, VERIFIED = "courtesy", "verified"  # Kinds of `Answer.writer` that need no search.
QUOTING, CALCULATING = "quoting", "calculating"
# For rows that belong to an answer.
ABOUT_THE_PAST = models.Q(answer__turn__scope__as_of__regex=r"^\d") | models.Q(answer__kind="changes")


class Answer(models.Model):
    """The reply to a turn. `text` is always what the first `event_count` events add up to."""

    class Status(models.TextChoices):
        RUNNING = "running", gettext_lazy("Running")
        DONE = "done", gettext_lazy("Done")
        STOPPED = "stopped", gettext_lazy("Stopped")
        FAILED = "failed", gettext_lazy("Failed")
        INTERRUPTED = "interrupted", gettext_lazy("Interrupted")

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        NOT_FOUND = "not_found"

    class Stance(models.TextChoices):
        YES = "yes", gettext_lazy("Yes")
        NO = "no", gettext_lazy("No")

    class Kind(models.TextChoices):
        FACT = "fact"
        STEPS = "steps"
        SUMMARY = "summary"
        DOCUMENTS = "documents"
        COMPARISON = "comparison"
        CHANGES = "changes"
        CALCULATION = "calculation"
        CHAT = "chat"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="answers")
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    step = models.CharField(max_length=200, blank=True)
    searches = models.JSONField(default=list)  # Deep mode's search steps.
    text = models.TextField(blank=True)
    notice = models.TextField(
        blank=True, help_text=gettext_lazy("What the reader should know about how it was written.")
    )
    # `drafts.Check` for each sentence, and how many strict checking left out. Older answers have neither.
    checks = models.JSONField(default=list)
    withheld = models.PositiveSmallIntegerField(default=0)
    # As in `drafts.Draft`.
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.FACT, db_default=Kind.FACT)
    chart = models.JSONField(null=True)
    stance = models.CharField(max_length=3, choices=Stance, blank=True)
    confidence = models.FloatField(null=True)
    is_unsure = models.BooleanField(default=False)
    is_provisional = models.BooleanField(default=False, db_default=False)
    is_cut_off = models.BooleanField(default=False, db_default=False)
    # The language model's tokens for this answer, over all its jobs.
    prompt_tokens = models.PositiveIntegerField(default=0, db_default=0)
    completion_tokens = models.PositiveIntegerField(default=0, db_default=0)
    grid = models.ForeignKey("chat.Grid", models.SET_NULL, null=True, related_name="answers")  # That it ran as.
    runners_up = models.JSONField(default=list)  # [chunk, start, end] of what was found but not given to the writer.
    # Erased by a purge. Its turn and the later ones stay closed to everyone but the asker.
    is_erased = models.BooleanField(default=False)
    writer = models.CharField(max_length=16, blank=True)
    settings = models.JSONField(default=dict)
    timings = models.JSONField(default=dict)
    event_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["heartbeat_at"], condition=models.Q(status="running"), name="answer_running"),
            models.Index(fields=["created_at"], name="answer_by_date"),
            # Finds the answers that an API client sends back as history.
            models.Index(MD5("text"), condition=~models.Q(status="running"), name="answer_by_text"),
        ]

    def get_absolute_url(self) -> str:
        return f"{reverse('conversation', args=[self.turn.conversation_id])}#answer-{self.pk}"

    @property
    def is_running(self) -> bool:
        return self.status == self.Status.RUNNING


class AnswerEvent(models.Model):
    class Kind(models.TextChoices):
        STEP = "step"
        SOURCES = "sources"
        APPEND = "append"
        REPLACE = "replace"
        VERDICT = "verdict"
        END = "end"

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="events", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    data = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "number"], name="event_number_is_unique")]


class AnswerSource(models.Model):
    """A passage that search found for the answer, with the score of each stage."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="sources", db_index=False)
    rank = models.PositiveSmallIntegerField()
    chunk = models.ForeignKey(Chunk, models.PROTECT, related_name="+")
    # What the writer was given, in the extraction's text: the chunk, or its expanded context.
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    scores = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "rank"], name="source_rank_is_unique")]


class Citation(models.Model):
    """Ties a claim in the answer to a quote in an extraction. Claims that share a quote share its number."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="citations")
    number = models.PositiveSmallIntegerField()
    source = models.ForeignKey(AnswerSource, models.CASCADE, related_name="citations")
    claim_start = models.PositiveIntegerField()
    claim_end = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    quote = models.TextField()
    position = models.TextField(blank=True, db_default="")  # In a file without pages, such as a time in a transcript.
    is_closest = models.BooleanField(default=False)  # The best match, shown with a refusal, so it has no claim.
    links = models.JSONField(default=list)  # Those of the answer's addresses that the cited document has.
    rows = models.JSONField(null=True)  # For a calculation, `drafts.CitedRows` of the table that the quote is in.
    code_blocks = models.JSONField(default=list)  # [start, end, language] of each, within a closest match's quote.

    def get_absolute_url(self) -> str:
        return reverse("citation", args=[self.answer_id, self.number])


class Notice(models.Model):
    """Tells the asker that a cited passage no longer holds, that a reviewer corrected the answer, or of a reply."""

    class Kind(models.TextChoices):
        CHANGED = "changed", gettext_lazy("has changed")
        SUPERSEDED = "superseded", gettext_lazy("was superseded")
        WITHDRAWN = "withdrawn", gettext_lazy("was withdrawn")
        CORRECTED = "corrected", gettext_lazy("was corrected")
        REPLIED = "replied", gettext_lazy("got a reply")
        DECLINED = "declined", gettext_lazy("was closed without a reply")

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="notices", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    is_seen = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "kind"], name="one_notice_of_a_kind")]
