"""The page for changing the embedding model."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext, gettext_lazy

from knowledge.actions import embedding_models
from knowledge.admin.buttons import ButtonAdmin
from knowledge.model_servers import Purpose, server_for
from knowledge.models import EmbeddingSpace, Extraction
from ragsite.accounts.admin.base import ReadOnlyAdmin, render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.inference.presets import ENGLISH, MULTILINGUAL

MIN_NON_ENGLISH_SHARE = 0.05  # Of all documents, before the multilingual models are offered.


class EmbeddingModelForm(forms.Form):
    model = forms.CharField(
        max_length=500,
        help_text=gettext_lazy("A sentence-transformers model on the Hugging Face Hub, or a local folder."),
        label=gettext_lazy("Model"),
    )
    query_prefix = forms.CharField(
        max_length=200,
        required=False,
        help_text=gettext_lazy("If the model needs one, such as “query:” for E5."),
        label=gettext_lazy("Query prefix"),
    )
    passage_prefix = forms.CharField(
        max_length=200,
        required=False,
        help_text=gettext_lazy("Such as “passage:” for E5."),
        label=gettext_lazy("Passage prefix"),
    )
    reranker = forms.CharField(
        max_length=500,
        required=False,
        help_text=gettext_lazy("A cross-encoder. Leave this empty for the English default."),
        label=gettext_lazy("Reranker"),
    )
    is_remote = forms.BooleanField(required=False, label=gettext_lazy("Run this model on the embedding server"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if server_for(Purpose.EMBEDDER) is None:
            del self.fields["is_remote"]


def language_offer() -> dict[str, Any] | None:
    """Return the multilingual preset and a count, if enough non-English documents use the English models."""
    spaces_in_use = EmbeddingSpace.objects.filter(Q(is_active=True) | Q(is_wanted=True))
    if list(spaces_in_use.values_list("model", flat=True)) != [ENGLISH.embedder]:
        return None
    live = Extraction.objects.filter(live_for__isnull=False, live_for__withdrawn_at=None)
    count = live.exclude(language__in=["", "en"]).count()
    return {"count": count, "preset": MULTILINGUAL} if count and count >= MIN_NON_ENGLISH_SHARE * live.count() else None


def reembedding() -> dict[str, Any] | None:
    """Return the progress of a change of embedding model, if one is under way."""
    space = EmbeddingSpace.objects.filter(is_wanted=True).first()
    if space is None:
        return None
    total = embedding_models.live_chunks().count()
    return {"space": space, "total": total, "done": total - embedding_models.chunks_missing_from(space).count()}


@admin.register(EmbeddingSpace)
class EmbeddingModelAdmin(ReadOnlyAdmin, ButtonAdmin):
    buttons = ["use", "discard"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        form = EmbeddingModelForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            space = embedding_models.add_space(signed_in_user(request), **form.cleaned_data)
            self.log_addition(request, space, "Added.")
            return redirect(request.path)
        context = {
            "title": gettext("Models"),
            "form": form,
            "spaces": EmbeddingSpace.objects.order_by("-is_active", "-pk"),
            "reembedding": reembedding(),
            "offer": language_offer(),
        }
        return render_page(request, "admin/knowledge/embedding_models.html", context)

    def use(self, request: HttpRequest, queryset: QuerySet[EmbeddingSpace]) -> None:
        embedding_models.switch_to_space(signed_in_user(request), queryset.get())
        self.log_change(request, queryset.get(), "Chose this model.")

    def discard(self, request: HttpRequest, queryset: QuerySet[EmbeddingSpace]) -> None:
        space = queryset.get()
        embedding_models.delete_space(signed_in_user(request), space)
        self.message_user(request, gettext("Deleted the vectors of {space}.").format(space=space))
