"""The console's home page. A collection manager's is limited to their collections."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from knowledge.access import managed_collections, managed_documents
from knowledge.admin.embedding_models import language_offer, reembedding
from knowledge.llm.configuration import configuration
from knowledge.llm.leases import service_of
from knowledge.models import Source, Status
from knowledge.queries.backlog import backlog
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.mail import dismiss_failures
from ragsite.accounts.models import User
from ragsite.admin.attention import Priority, needing_attention
from ragsite.admin.checklist import checklist
from ragsite.operations.workers import running_workers


def home_context(request: HttpRequest) -> dict[str, Any]:
    user = signed_in_user(request)
    items, documents = needing_attention(user), managed_documents(user).filter(withdrawn_at=None)
    counts = dict(documents.values_list("newest_extraction__status").annotate(count=Count("pk")))
    context = {
        "pressing": [item for item in items if item.priority < Priority.LATER],
        "later": [item for item in items if item.priority == Priority.LATER],
        "states": [{"value": value, "label": label, "count": counts.get(value, 0)} for value, label in Status.choices],
        # A manager gets no estimate, since others' files may be ahead of theirs.
        "backlog": backlog(running_workers() if user.is_admin else 0, documents),
    }
    return context | (_for_admins(user) if user.is_admin else _for_managers(user))


def _for_admins(user: User) -> dict[str, Any]:
    configured = configuration()
    return {
        "checklist": checklist(user),
        "reembedding": reembedding(),
        "offer": language_offer(),
        "sources": Source.objects.all(),
        "people": User.objects.filter(is_active=True).count(),
        "language_model": configured.model_name,
        "local_model": service_of(configured.local_model).status() if configured.local_model else None,
    }


def _for_managers(user: User) -> dict[str, Any]:
    size = Count("documents", filter=Q(documents__withdrawn_at=None, documents__purged_at=None))
    return {"collections": managed_collections(user).annotate(size=size).order_by("name")}


@require_POST
def dismiss_mail_view(request: HttpRequest) -> HttpResponse:
    dismiss_failures(signed_in_user(request))
    return redirect("admin:index")
