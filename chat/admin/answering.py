"""How carefully questions are answered. These are live options, which an evaluation run can try first."""

from dataclasses import replace

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy

from knowledge.retrieval.options import live_options, make_live
from ragsite.accounts.identity import signed_in_user


class AnsweringForm(forms.Form):
    helpfulness = forms.FloatField(
        min_value=0,
        max_value=1,
        label=gettext_lazy("From cautious to helpful"),
        help_text=gettext_lazy(
            "To the left, it refuses when in doubt. To the right, it answers more, and is wrong more often."
        ),
        widget=forms.NumberInput({"type": "range", "step": "0.05"}),
    )
    checking = forms.ChoiceField(
        label=gettext_lazy("A language model’s sentences"),
        help_text=gettext_lazy("Quoted answers are the documents’ own words, and need no check."),
        choices=[
            ("warn", gettext_lazy("Check, and mark those that are not confirmed")),
            ("strict", gettext_lazy("Strict: withhold those that are not confirmed")),
            ("off", gettext_lazy("Do not check")),
        ],
    )


def answering(request: HttpRequest) -> HttpResponse:
    options = live_options()
    checking = "strict" if options.strict else "warn" if options.check_sentences else "off"
    form = AnsweringForm(request.POST or None, initial={"helpfulness": options.helpfulness, "checking": checking})
    if form.is_valid():
        checking, helpfulness = form.cleaned_data["checking"], form.cleaned_data["helpfulness"]
        chosen = replace(
            options, helpfulness=helpfulness, check_sentences=checking != "off", strict=checking == "strict"
        )
        make_live(signed_in_user(request), chosen)
        messages.success(request, gettext("Saved. It applies from the next question."))
        return redirect(request.path)
    context = {"title": gettext("Answers"), "form": form}
    return render(request, "admin/chat/answering.html", admin.site.each_context(request) | context)
