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
from ragsite.errors import SetupError, first_line
from ragsite.inference.hub import LocalModel, cached_model
from ragsite.inference.networks import Kind
from ragsite.inference.networks.kinds import require_kind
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
        self.listed: EmbeddingSpace | None = None  # The row that has these values already.

    def clean(self) -> None:
        data = self.cleaned_data
        embedder = None if data.get("is_remote") else self._checked("model", Kind.EMBEDDER)
        self._checked("reranker", Kind.RERANKER)
        if self.errors:
            return
        self.listed = self._find_listed(embedder)
        if self.listed and self.listed.is_active:
            raise forms.ValidationError(gettext("This model is in use already, with these prefixes and this reranker."))

    def _checked(self, field: str, kind: Kind) -> LocalModel | None:
        """Return the field's model if it is on this machine. The worker checks one that it has to download."""
        if not (name := self.cleaned_data.get(field)):
            return None
        try:
            if model := cached_model(name):
                require_kind(kind, model.folder, name)
        except SetupError as error:
            self.add_error(field, str(error))
        except (OSError, RuntimeError) as error:  # A name that is no possible path.
            self.add_error(field, gettext("That is no model's name ({reason}).").format(reason=first_line(error)))
        else:
            return model
        return None

    def _find_listed(self, embedder: LocalModel | None) -> EmbeddingSpace | None:
        """Return the row with these values, unless the weights may have changed since, as a server's can."""
        data = self.cleaned_data
        reranker = data["reranker"] or ENGLISH.reranker
        same = EmbeddingSpace.objects.filter(
            Q(width=0) | Q(revision=embedder.revision) if embedder else Q(width=0),
            **{name: data[name] for name in ("model", "query_prefix", "passage_prefix")},
            reranker__in=[reranker, ""] if reranker == ENGLISH.reranker else [reranker],
            is_remote=data.get("is_remote", False),
        )
        return same.order_by("-is_active", "-pk").first()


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
            if form.listed:
                self.use(request, EmbeddingSpace.objects.filter(pk=form.listed.pk))
            else:
                space = embedding_models.add_space(signed_in_user(request), **form.cleaned_data)
                self.log_addition(request, space, "Added.")
            return redirect(request.path)
        context = {
            "title": gettext("Models"),
            "form": form,
            "spaces": EmbeddingSpace.objects.order_by("-is_active", "-pk"),
            "default_reranker": ENGLISH.reranker,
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
