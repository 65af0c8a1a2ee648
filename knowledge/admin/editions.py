"""The page on which managers confirm or turn down suggested editions."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext, ngettext

from knowledge import access
from knowledge.actions.details import confirm_edition, dismiss_edition
from knowledge.queries.editions import MAX_SUGGESTIONS, suggested_editions
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user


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
            older, newer = (access.get_managed_document(user, each) for each in pair.partition(":")[::2])
            (confirm_edition if is_confirmed else dismiss_edition)(user, newer, older)
    if not pairs:
        messages.warning(request, gettext("Tick the pairs that you mean."))
    elif is_confirmed:
        message = ngettext("Superseded {count:,} document.", "Superseded {count:,} documents.", len(pairs))
        messages.success(request, message.format(count=len(pairs)))
    return redirect("admin:knowledge_document_editions")
