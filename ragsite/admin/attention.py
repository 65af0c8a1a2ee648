"""What needs attention, for the console's home page.

A check is a function that takes a user and yields items. List a new one in `FOR_MANAGERS`, if it limits itself to
what the user manages, or else in `FOR_ADMINS`.
"""

import datetime
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext, ngettext

from chat.access import counted_answers, reviews_for
from chat.health.findings import health_counts
from chat.models import Review
from knowledge.access import managed_collections, managed_documents
from knowledge.admin.document_filters import filter_by_issue
from knowledge.index.opensearch.indexes import feeding_error
from knowledge.llm.configuration import configuration
from knowledge.llm.leases import service_of
from knowledge.models import EmbeddingSpace, Extraction, Source, Status
from knowledge.queries.purges import unfinished_purges
from knowledge.server_profiles import profile_of
from ragsite.accounts import passwords
from ragsite.accounts.mail import mail_failures
from ragsite.accounts.models import Role, User
from ragsite.inference.managed.status import Stage
from ragsite.operations.workers import running_workers

MAX_ROWS = 3
RECENT_FAILURE = datetime.timedelta(hours=1)  # A server's successes are not dated, so its failure must age out.


class Priority(IntEnum):
    URGENT = 1  # Ragsite does not do its job.
    TODAY = 2  # Someone lacks something until this is done.
    LATER = 3  # It may be fine as it is, so it does not stand in the way of "all clear".


@dataclass(frozen=True)
class Action:
    label: str
    url: str
    is_post: bool = False
    fields: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    """One of the things that an item counts."""

    name: str
    url: str
    reason: str = ""
    action: Action | None = None


@dataclass(frozen=True)
class Item:
    priority: Priority
    title: str
    reason: str = ""
    action: Action | None = None
    rows: Sequence[Row] = ()


Check = Callable[[User], Iterator[Item]]


def needing_attention(user: User) -> list[Item]:
    """Return the user's items by priority, and within one in the order of the checks."""
    checks = [*FOR_ADMINS, *FOR_MANAGERS] if user.is_admin else FOR_MANAGERS
    return sorted((item for check in checks for item in check(user)), key=lambda item: item.priority)


def stopped_worker(user: User) -> Iterator[Item]:
    if running_workers():
        return
    title = gettext("No worker is running")
    if user.is_admin:
        reason = gettext("Nothing is being read, synced or mailed. If this lasts, start one with “ragsite worker”.")
        yield Item(Priority.URGENT, title, reason)
    elif managed_documents(user).filter(withdrawn_at=None, newest_extraction__status__in=Extraction.PENDING).exists():
        yield Item(Priority.URGENT, title, gettext("Your documents are not being read. If this lasts, tell an admin."))


def search_outage(user: User) -> Iterator[Item]:
    if error := feeding_error():
        reason = gettext("Questions may fail. Changes and purges are kept until it is back; “ragsite doctor” tests it.")
        yield Item(Priority.URGENT, gettext("OpenSearch is not available"), f"{error} {reason}")


def language_model_failure(user: User) -> Iterator[Item]:
    configured = configuration()
    if configured.local_model and (status := service_of(configured.local_model).status()).stage == Stage.FAILED:
        action = Action(gettext("Check the model"), reverse("admin:local-model"))
        title = gettext("The local model is not running, so answers are quoted")
        yield Item(Priority.URGENT, title, status.error, action)
    profile = profile_of(configured.server) if configured.server else None
    if profile and time.time() - profile.failed_at < RECENT_FAILURE.total_seconds():
        reason = gettext("The language model {failure}.").format(failure=profile.failure)
        action = Action(gettext("Test the connection"), reverse("admin:server", args=["writer"]))
        yield Item(Priority.URGENT, gettext("The language model failed in the last hour"), reason, action)


def embedding_outage(user: User) -> Iterator[Item]:
    held = Extraction.objects.filter(status__in=Extraction.PENDING).exclude(retry_at=None)
    if reason := held.values_list("waiting_for", flat=True).first():
        action = Action(gettext("Test the connection"), reverse("admin:server", args=["embedder"]))
        yield Item(Priority.URGENT, gettext("Documents are waiting for a server"), reason, action)


def overdue_purges(user: User) -> Iterator[Item]:
    if purges := [purge for purge in unfinished_purges() if purge.is_overdue]:
        title = ngettext("{count} purge is not finished", "{count} purges are not finished", len(purges))
        reason = gettext("{reason} “ragsite doctor” lists them.").format(reason=purges[0].reason)
        yield Item(Priority.URGENT, title.format(count=len(purges)), reason)


def failed_model_change(user: User) -> Iterator[Item]:
    latest = EmbeddingSpace.objects.order_by("pk").last()
    if latest and latest.error and not (latest.is_active or latest.is_wanted):
        action = Action(gettext("Retry or delete it"), reverse("admin:knowledge_embeddingspace_changelist"))
        yield Item(Priority.TODAY, gettext("The embedding model could not be changed"), latest.error, action)


def failed_mail(user: User) -> Iterator[Item]:
    if not (count := (failures := mail_failures(user)).count()):
        return
    rows, users = [], reverse("admin:accounts_user_changelist")
    for failure in failures[:MAX_ROWS]:
        chosen = {"action": "make_links", "_selected_action": failure.user_id}
        again = Action(gettext("Make a new link"), users, True, chosen) if failure.kind == passwords.MAIL_KIND else None
        url = reverse("admin:accounts_user_change", args=[failure.user_id])
        rows.append(Row(failure.user.email or failure.user.username, url, f"{failure.subject}: {failure.error}", again))
    title = ngettext("{count} mail could not be sent", "{count} mails could not be sent", count).format(count=count)
    reason = gettext("Check the addresses, and the mail server in RAGSITE_SMTP_URL.")
    yield Item(Priority.TODAY, title, reason, Action(gettext("Dismiss"), reverse("admin:dismiss-mail"), True), rows)


def flags_waiting(user: User) -> Iterator[Item]:
    """Count the flagged answers. An admin cannot open them, but can see to it that somebody does."""
    if not (count := Review.objects.filter(is_open=True, is_flagged=True, answer__in=counted_answers(user)).count()):
        return
    title = ngettext("{count} flagged answer waits for review", "{count} flagged answers wait for review", count)
    users = reverse("admin:accounts_user_changelist")
    if User.objects.filter(role=Role.REVIEWER, is_active=True).exists():
        reason = gettext("Only a reviewer who may read an answer’s sources sees it in their queue.")
        action = Action(gettext("See the reviewers"), f"{users}?role__exact={Role.REVIEWER}")
    else:
        reason, action = gettext("Nobody has the reviewer’s role."), Action(gettext("Choose a reviewer"), users)
    yield Item(Priority.TODAY, title.format(count=count), reason, action)


def own_reviews(user: User) -> Iterator[Item]:
    if not user.is_reviewer:
        return
    if count := reviews_for(user).filter(Q(assignee=None) | Q(assignee=user), is_open=True).count():
        title = ngettext("{count} answer waits for your review", "{count} answers wait for your review", count)
        action = Action(gettext("Open the queue"), reverse("review-queue"))
        yield Item(Priority.TODAY, title.format(count=count), action=action)


def unhealthy_sources(user: User) -> Iterator[Item]:
    for source in Source.objects.filter(collection__in=managed_collections(user)):
        if source.is_closed and (source.permissions_read_at or not source.is_sweeping):  # Not during its first sweep.
            priority, title = Priority.URGENT, gettext("The source “{name}” is closed to its readers")
            reason = gettext("Only admins and managers can read its files until their permissions have been read.")
        elif source.health == Source.Health.UNREACHABLE:
            priority, title, reason = Priority.URGENT, gettext("The source “{name}” is not syncing"), ""
        elif source.mirrors_permissions and source.sweep_started_at and not source.is_sweeping:
            priority, title = Priority.TODAY, gettext("The permissions of the source “{name}” could not be read")
            reason = gettext("If this lasts, it closes to its readers.")
        elif source.health == Source.Health.WARNING:
            priority, title, reason = Priority.TODAY, gettext("The source “{name}” needs a look"), ""
        else:
            continue
        if user.is_admin:  # Its problems may name files that a manager may not see.
            reason = reason or " ".join([source.summary, *source.problems[:1]])
            action = Action(gettext("Open the source"), reverse("admin:knowledge_source_change", args=[source.pk]))
        else:
            reason = " ".join(filter(None, [reason, gettext("Ask an admin to look at it.")]))
            action = Action(gettext("See its documents"), _documents_url(source=source.name))
        yield Item(priority, title.format(name=source.name), reason, action)


def failed_documents(user: User) -> Iterator[Item]:
    failed = managed_documents(user).filter(withdrawn_at=None, newest_extraction__status=Status.FAILED)
    if not (count := failed.count()):
        return
    latest = failed.order_by("-updated_at").values_list("pk", "path", "newest_extraction__error")[:MAX_ROWS]
    rows = [
        Row(
            path,
            reverse("admin:knowledge_document_change", args=[pk]),
            error,
            Action(gettext("Retry"), reverse("admin:knowledge_document_do", args=[pk, "reprocess"]), is_post=True),
        )
        for pk, path, error in latest
    ]
    title = ngettext("{count} document could not be read", "{count} documents could not be read", count)
    action = Action(gettext("See all"), _documents_url(state=Status.FAILED))
    yield Item(Priority.TODAY, title.format(count=count), action=action, rows=rows)


def content_health(user: User) -> Iterator[Item]:
    counts = health_counts(user)

    def item(tab: str, priority: Priority, title: str, label: str) -> Iterator[Item]:
        if count := getattr(counts, tab):
            action = Action(label, reverse("admin:health", query={"show": tab}))
            yield Item(priority, title.format(count=count), action=action)

    title = ngettext("{count} question waits for your reply", "{count} questions wait for your reply", counts.questions)
    yield from item("questions", Priority.TODAY, title, gettext("Reply"))
    title = ngettext(
        "{count} pair of documents disagrees", "{count} pairs of documents disagree", counts.contradictions
    )
    yield from item("contradictions", Priority.TODAY, title, gettext("Compare them"))
    title = ngettext("{count} document is due for review", "{count} documents are due for review", counts.overdue)
    yield from item("overdue", Priority.TODAY, title, gettext("Review them"))
    title = ngettext("{count} topic gets no answer", "{count} topics get no answer", counts.gaps)
    yield from item("gaps", Priority.LATER, title, gettext("See the gaps"))
    title = ngettext("{count} pair of near-duplicates", "{count} pairs of near-duplicates", counts.duplicates)
    yield from item("duplicates", Priority.LATER, title, gettext("Compare them"))


def documents_with_warnings(user: User) -> Iterator[Item]:
    if count := _count_with(user, "warnings"):
        title = ngettext("{count} document was read with warnings", "{count} documents were read with warnings", count)
        action = Action(gettext("See the warnings"), _documents_url(state="warnings"))
        yield Item(Priority.LATER, title.format(count=count), action=action)


def documents_with_hidden_content(user: User) -> Iterator[Item]:
    if count := _count_with(user, "hidden"):
        title = ngettext("{count} document has hidden content", "{count} documents have hidden content", count)
        action = Action(gettext("See what is hidden"), _documents_url(state="hidden"))
        yield Item(Priority.LATER, title.format(count=count), action=action)


def duplicate_documents(user: User) -> Iterator[Item]:
    if count := _count_with(user, "duplicates"):
        title = ngettext("{count} document has an exact copy", "{count} documents have an exact copy", count)
        action = Action(gettext("See the copies"), _documents_url(state="duplicates"))
        yield Item(Priority.LATER, title.format(count=count), action=action)


def _count_with(user: User, issue: str) -> int:
    return filter_by_issue(user, managed_documents(user), issue).count()


def _documents_url(**filters: str) -> str:
    return reverse("admin:knowledge_document_changelist", query=filters)


FOR_ADMINS: list[Check] = [
    search_outage,
    language_model_failure,
    embedding_outage,
    overdue_purges,
    failed_mail,
    failed_model_change,
    flags_waiting,
]
FOR_MANAGERS: list[Check] = [  # And for admins, who manage every collection.
    stopped_worker,
    unhealthy_sources,
    failed_documents,
    own_reviews,
    content_health,
    documents_with_warnings,
    documents_with_hidden_content,
    duplicate_documents,
]
