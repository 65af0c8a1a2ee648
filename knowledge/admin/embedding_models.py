"""The page on which the embedding model is changed."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy

from knowledge.actions import embedding_models
from knowledge.admin.buttons import ButtonAdmin
from knowledge.model_servers import Purpose, server_for
from knowledge.models import EmbeddingSpace, Extraction
from ragsite.accounts.identity import signed_in_user
from ragsite.inference.presets import ENGLISH, MULTILINGUAL

MIN_NON_ENGLISH_SHARE = 0.05  # The share of documents that are in other languages.


class EmbeddingModelForm(forms.Form):
    model = forms.CharField(
        max_length=500,
        help_text=gettext_lazy("A sentence-transformers model on the hub, or a folder."),
        label=gettext_lazy("Model"),
    )
    query_prefix = forms.CharField(
        max_length=200,
        required=False,
        help_text=gettext_lazy("If the model wants one: “query:” for E5."),
        label=gettext_lazy("Query prefix"),
    )
    passage_prefix = forms.CharField(
        max_length=200,
        required=False,
        help_text=gettext_lazy("“passage:” for E5."),
        label=gettext_lazy("Passage prefix"),
    )
    reranker = forms.CharField(
        max_length=500,
        required=False,
        help_text=gettext_lazy("A cross-encoder. Empty: the English one."),
        label=gettext_lazy("Reranker"),
    )
    is_remote = forms.BooleanField(
        required=False, label=gettext_lazy("It runs on the embedding server, under this name")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if server_for(Purpose.EMBEDDER) is None:
            del self.fields["is_remote"]


def language_offer() -> dict[str, Any] | None:
    """The multilingual preset, when documents in other languages are searched with the English one."""
    spaces_in_use = EmbeddingSpace.objects.filter(Q(is_active=True) | Q(is_wanted=True))
    if list(spaces_in_use.values_list("model", flat=True)) != [ENGLISH.embedder]:
        return None
    live = Extraction.objects.filter(live_for__isnull=False, live_for__withdrawn_at=None)
    count = live.exclude(language__in=["", "en"]).count()
    return {"count": count, "preset": MULTILINGUAL} if count and count >= MIN_NON_ENGLISH_SHARE * live.count() else None


def reembedding() -> dict[str, Any] | None:
    """The change that is under way, if there is one."""
    space = EmbeddingSpace.objects.filter(is_wanted=True).first()
    if space is None:
        return None
    total = embedding_models.live_chunks().count()
    return {"space": space, "total": total, "done": total - embedding_models.chunks_missing_from(space).count()}


@admin.register(EmbeddingSpace)
class EmbeddingModelAdmin(ButtonAdmin):
    buttons = ["use", "discard"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # A space is changed only through its actions.

    has_change_permission = has_delete_permission = has_add_permission

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        form = EmbeddingModelForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            self.log_addition(
                request, embedding_models.add_space(signed_in_user(request), **form.cleaned_data), "Added."
            )
            return redirect(request.path)
        context = {
            "title": gettext("Models"),
            "form": form,
            "spaces": EmbeddingSpace.objects.order_by("-is_active", "-pk"),
            "reembedding": reembedding(),
            "offer": language_offer(),
        }
        return render(request, "admin/knowledge/embedding_models.html", self.admin_site.each_context(request) | context)

    def use(self, request: HttpRequest, queryset: QuerySet[EmbeddingSpace]) -> None:
        embedding_models.switch_to_space(signed_in_user(request), queryset.get())
        self.log_change(request, queryset.get(), "Chose this model.")

    def discard(self, request: HttpRequest, queryset: QuerySet[EmbeddingSpace]) -> None:
        space = queryset.get()
        embedding_models.delete_space(signed_in_user(request), space)
        self.message_user(request, gettext("Deleted the vectors of {space}.").format(space=space))
