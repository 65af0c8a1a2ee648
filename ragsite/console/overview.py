"""The figures on the console's first page."""

from typing import Any

from django.conf import settings
from django.db.models import Count
from django.http import HttpRequest

from knowledge.access import readable_documents
from knowledge.models import Status
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User


def overview(request: HttpRequest) -> dict[str, Any]:
    documents = readable_documents(signed_in_user(request))
    counts = dict(documents.values_list("newest_extraction__status").annotate(count=Count("pk")))
    return {
        "states": [{"value": value, "label": label, "count": counts.get(value, 0)} for value, label in Status.choices],
        "people": User.objects.filter(is_active=True).count(),
        "language_model": settings.LLM_MODEL if settings.LLM_URL else settings.LOCAL_MODEL,
    }
