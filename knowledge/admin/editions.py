"""The page on which managers confirm or turn down suggested editions."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext, ngettext

from knowledge import access
from knowledge.actions.details import confirm_edition, dismiss_edition
from knowledge.models import Document
from knowledge.queries.editions import MAX_SUGGESTIONS, suggested_editions
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import NotFound


def editions_page(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    access.require_console(user)
    if request.method != "POST":
        suggestions = suggested_editions(user)
        has_more = len(suggestions) == MAX_SUGGESTIONS
        context = {"title": gettext("Editions"), "suggestions": suggestions, "has_more": has_more}
        return render_page(request, "admin/knowledge/document/editions.html", context)
    is_confirmed, pairs = "confirm" in request.POST, request.POST.getlist("pair")[:MAX_SUGGESTIONS]
    with transaction.atomic():
        for pair in pairs:
            older, _, newer = pair.partition(":")
            (confirm_edition if is_confirmed else dismiss_edition)(user, _managed(user, newer), _managed(user, older))
    if not pairs:
        messages.warning(request, gettext("Tick the pairs that you mean."))
    elif is_confirmed:
        message = ngettext("Superseded {count:,} document.", "Superseded {count:,} documents.", len(pairs))
        messages.success(request, message.format(count=len(pairs)))
    return redirect("admin:knowledge_document_editions")


def _managed(reader: Reader, document_id: str) -> Document:
    try:
        return access.managed_documents(reader).get(pk=UUID(document_id))
    except (ValueError, Document.DoesNotExist):
        raise NotFound(gettext("There is no such document.")) from None
