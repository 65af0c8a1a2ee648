"""The console's sidebar: its pages by job, and who is shown each."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy

from chat.access import counted_answers, require_reviewer
from knowledge.access import require_console
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import Forbidden

register = template.Library()


class Page(NamedTuple):
    section: Any
    label: Any
    route: str
    check: Callable[[Reader], object]  # The page's rule in an `access.py`, which raises Forbidden.


KNOWLEDGE, QUALITY = gettext_lazy("Knowledge"), gettext_lazy("Quality")
PEOPLE, SETTINGS = gettext_lazy("People"), gettext_lazy("Settings")
PAGES = [
    Page(None, gettext_lazy("Home"), "admin:index", require_console),
    Page(KNOWLEDGE, gettext_lazy("Documents"), "admin:knowledge_document_changelist", require_console),
    Page(KNOWLEDGE, gettext_lazy("Sources"), "admin:knowledge_source_changelist", require_admin),
    Page(KNOWLEDGE, gettext_lazy("Collections"), "admin:knowledge_collection_changelist", require_console),
    Page(KNOWLEDGE, gettext_lazy("Content health"), "admin:health", require_console),
    Page(KNOWLEDGE, gettext_lazy("Editions"), "admin:knowledge_document_editions", require_console),
    Page(KNOWLEDGE, gettext_lazy("Decisions"), "admin:knowledge_decision_changelist", require_console),
    Page(QUALITY, gettext_lazy("Overview"), "admin:chat_quality", require_admin),
    Page(QUALITY, gettext_lazy("Review queue"), "review-queue", require_reviewer),
    Page(QUALITY, gettext_lazy("Verified answers"), "verified-answers", require_reviewer),
    Page(QUALITY, gettext_lazy("Insights"), "insights", counted_answers),
    Page(QUALITY, gettext_lazy("Evaluation"), "admin:chat_evalset_changelist", require_admin),
    Page(QUALITY, gettext_lazy("Playground"), "admin:chat_playground", require_admin),
    Page(PEOPLE, gettext_lazy("Users"), "admin:accounts_user_changelist", require_admin),
    Page(PEOPLE, gettext_lazy("Groups"), "admin:auth_group_changelist", require_admin),
    Page(PEOPLE, gettext_lazy("Directory"), "admin:sign-in", require_admin),
    Page(PEOPLE, gettext_lazy("Audit log"), "admin:accounts_auditevent_changelist", require_admin),
    Page(SETTINGS, gettext_lazy("Answers"), "admin:chat_answering", require_admin),
    Page(SETTINGS, gettext_lazy("Models"), "admin:models", require_admin),
    Page(SETTINGS, gettext_lazy("Company"), "admin:company", require_admin),
]
# A URL belongs to the page whose own URL is its longest prefix. These routes lie outside their page's.
PARENT_ROUTES = {
    "admin:chat_evalcase_changelist": "admin:chat_evalset_changelist",
    "admin:chat_evalrun_changelist": "admin:chat_evalset_changelist",
    "admin:knowledge_sourceprincipal_changelist": "admin:knowledge_source_changelist",
    "admin:knowledge_embeddingspace_changelist": "admin:models",
}


@register.simple_tag
def console_sidebar(request: HttpRequest) -> dict[str, Any]:
    """Return the pages that the user may open, and the route of the one that the request belongs to."""
    passed = {check for check in {page.check for page in PAGES} if _passes(check, signed_in_user(request))}
    routes = [*(page.route for page in PAGES), *PARENT_ROUTES]
    above = [route for route in routes if request.path.startswith(reverse(route))]
    current = max(above, key=lambda route: len(reverse(route)), default="")
    return {"pages": [page for page in PAGES if page.check in passed], "current": PARENT_ROUTES.get(current, current)}


def _passes(check: Callable[[Reader], object], reader: Reader) -> bool:
    try:
        check(reader)
    except Forbidden:
        return False
    return True
