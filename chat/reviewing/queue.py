"""The review queue's filters and its CSV export."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.utils.translation import gettext, gettext_lazy

from chat import access
from chat.models import AnswerSource, Review
from chat.text.markdown import as_plain_text
from knowledge.access import readable_collections
from ragsite.accounts.models import User


class QueueFilters(forms.Form):
    state = forms.ChoiceField(
        required=False,
        choices=[("", gettext_lazy("Open")), ("done", gettext_lazy("Done")), ("all", gettext_lazy("All"))],
        label=gettext_lazy("State"),
    )
    why = forms.ChoiceField(
        required=False,
        label=gettext_lazy("Reason"),
        choices=[
            ("", gettext_lazy("Any")),
            ("flagged", gettext_lazy("Flagged")),
            ("unconfirmed", gettext_lazy("Unconfirmed")),
            ("sampled", gettext_lazy("Sampled")),
        ],
    )
    assignee = forms.ChoiceField(
        required=False,
        choices=[("", gettext_lazy("Anyone")), ("me", gettext_lazy("Me")), ("nobody", gettext_lazy("Nobody"))],
        label=gettext_lazy("Assignee"),
    )
    words = forms.CharField(required=False, label=gettext_lazy("Question contains"))

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.user = user
        self.fields["collection"] = forms.ModelChoiceField(
            readable_collections(user), required=False, label=gettext("Collection"), empty_label=gettext("All")
        )

    def reviews(self) -> QuerySet[Review]:
        """Return the matching reviews: flagged first, since someone is waiting, then unconfirmed, then the oldest."""
        reviews = access.reviews_for(self.user).order_by("-is_open", "-is_flagged", "-is_unconfirmed", "created_at")
        if not self.is_valid():
            return reviews.none()
        chosen = self.cleaned_data
        if chosen["state"] != "all":
            reviews = reviews.filter(is_open=not chosen["state"])
        if chosen["why"]:
            reviews = reviews.filter(**{f"is_{chosen['why']}": True})
        if chosen["assignee"]:
            reviews = reviews.filter(assignee=self.user if chosen["assignee"] == "me" else None)
        if chosen["collection"]:
            sources = AnswerSource.objects.filter(chunk__extraction__version__document__collection=chosen["collection"])
            reviews = reviews.filter(Exists(sources.filter(answer=OuterRef("pk"))))
        verdicts = Prefetch("verdicts", access.readable_verdicts(self.user).select_related("reviewer"), to_attr="given")
        reviews = reviews.select_related("answer__turn", "answer__feedback", "assignee").prefetch_related(verdicts)
        return reviews.filter(answer__turn__question__icontains=chosen["words"])


def queue_rows(reviews: QuerySet[Review]) -> Iterator[list[object]]:
    yield [
        *("id", "asked", "question", "answer", "outcome", "flag", "comment", "unconfirmed", "sampled"),
        *("assignee", "verdict", "cause", "correction", "reviewer"),
    ]
    for review in reviews.iterator(500):
        answer, feedback = review.answer, getattr(review.answer, "feedback", None)
        verdicts = getattr(review, "given", [])
        correction = next((each.correction for each in reversed(verdicts) if each.standing_correction), "")
        judged = [(each.result, each.cause, correction, str(each.reviewer or "")) for each in verdicts]
        yield [
            *(answer.pk, answer.created_at.isoformat(timespec="seconds"), answer.turn.question),
            *(as_plain_text(answer.text), answer.outcome),
            *((feedback.reason, feedback.comment) if feedback else ("", "")),
            *(review.is_unconfirmed, review.is_sampled, str(review.assignee or "")),
            *(judged[-1] if judged else ("", "", "", "")),
        ]
