"""The upload page. Its script sends one file at a time and asks how each is getting on."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import Group
from django.contrib.postgres.forms import SimpleArrayField
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from knowledge import access
from knowledge.actions.collections import DEFAULT_COLLECTION, ensure_collection
from knowledge.actions.documents import Audience, add_document
from knowledge.admin.collections import readers_of
from knowledge.models import Collection, Document, Status
from knowledge.schemas import DocumentOut
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User
from ragsite.errors import Refusal
from ragsite.translation import gettext


class CollectionField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.name} ({readers_of(obj)})"


class UploadForm(forms.Form):
    collection = CollectionField(
        Collection.objects.prefetch_related("groups"), empty_label=None, label=gettext_lazy("Collection")
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, label=gettext_lazy("Groups")
    )
    users = forms.ModelMultipleChoiceField(
        User.objects.filter(is_active=True), required=False, label=gettext_lazy("People")
    )
    path = forms.CharField(required=False, label=gettext_lazy("Path"))
    file = forms.FileField(allow_empty_file=True, label=gettext_lazy("File"))


class ProgressForm(forms.Form):
    ids = SimpleArrayField(forms.UUIDField())


def upload_page(request: HttpRequest) -> HttpResponse:
    if not Collection.objects.exists():
        ensure_collection(signed_in_user(request))
    context = {
        "title": gettext("Add documents"),
        "opts": Document._meta,
        "form": UploadForm(initial={"collection": Collection.objects.filter(name=DEFAULT_COLLECTION).first()}),
        "max_bytes": settings.MAX_FILE_BYTES,
    }
    return render(request, "admin/knowledge/upload.html", admin.site.each_context(request) | context)


@require_POST
def receive_file(request: HttpRequest) -> JsonResponse:
    form = UploadForm(request.POST, request.FILES)
    if not form.is_valid():
        field, errors = next(iter(form.errors.items()))
        raise Refusal(f"{form[field].label}: {errors[0]}")
    data = form.cleaned_data
    audience = Audience.if_any(data["groups"], data["users"])
    path = data["path"] or data["file"].name
    document = add_document(signed_in_user(request), data["collection"], path, data["file"], audience)
    return JsonResponse({"id": document.pk, "url": reverse("admin:knowledge_document_change", args=[document.pk])})


@require_POST
def report_progress(request: HttpRequest) -> JsonResponse:
    form = ProgressForm(request.POST)
    user = signed_in_user(request)
    ids = form.cleaned_data["ids"] if form.is_valid() else []
    documents = access.citable_documents(user).filter(pk__in=ids).select_related("collection")
    # Most are still waiting, and there is nothing to say of those.
    started = documents.exclude(newest_extraction__status=Status.QUEUED)
    return JsonResponse({str(each.pk): DocumentOut.of(each, user).model_dump(mode="json") for each in started})
