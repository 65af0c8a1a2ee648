"""The extractions that a stored text may repeat. They decide who sees the text, and which purge erases it."""

from django.db import models

from chat.models.answers import Answer
from chat.models.evaluation import EvalCase
from chat.models.reviews import Verdict, VerifiedAnswer
from knowledge.models import Extraction

ON_ATTACHMENT = models.Q(extraction__version__document__collection__owner__isnull=False)


class Dependency(models.Model):
    # Protected, because deleting the row alone would open the text to everyone.
    extraction = models.ForeignKey(Extraction, models.PROTECT, related_name="+")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Dependency {self.pk}"


class AnswerDependency(Dependency):
    """An answer's source, an extraction that its steps read, or a dependency of an answer in its history."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="dependencies", db_index=False)
    is_hidden_content = models.BooleanField(db_default=False)  # It repeats what a later reading leaves out as hidden.
    # No draft has cited it, no step has named it, and no language model has written from it.
    is_only_retrieved = models.BooleanField(db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "extraction"], name="answer_dependency_is_unique")]


class VerdictDependency(Dependency):
    verdict = models.ForeignKey(Verdict, models.CASCADE, related_name="dependencies")


class VerifiedDependency(Dependency):
    verified = models.ForeignKey(VerifiedAnswer, models.CASCADE, related_name="dependencies")


class CaseDependency(Dependency):
    case = models.ForeignKey(EvalCase, models.CASCADE, related_name="dependencies")
