"""The page for the live search and answer options."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext

from chat.admin.forms import OptionsForm
from knowledge.retrieval.options import make_live
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.forms import EditedFields


class LiveOptionsForm(EditedFields, OptionsForm):
    pass


def answering(request: HttpRequest) -> HttpResponse:
    form = LiveOptionsForm(request.POST or None)
    if form.is_valid():
        make_live(signed_in_user(request), form.options())
        messages.success(request, gettext("Saved. It applies from the next question."))
        return redirect(request.path)
    context = {"title": gettext("Answers"), "form": form}
    return render_page(request, "admin/chat/answering.html", context)
