"""The upload page and dialog. Their script sends one file at a time, and polls for progress."""

import json
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.postgres.forms import SimpleArrayField
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_POST

from knowledge import access
from knowledge.actions.collections import DEFAULT_COLLECTION, ensure_collection, has_closed_collection
from knowledge.actions.placement import LeftOut
from knowledge.actions.uploads import upload_file
from knowledge.admin.locations import Location
from knowledge.admin.pickers import CollectionField, PlacementForm
from knowledge.models import Collection, Origin, Status
from knowledge.queries.folders import prefix_of, within
from knowledge.readers.audiences import Audience, collection_readers
from knowledge.schemas import DocumentOut, LeftOutOut, UploadOut
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User
from ragsite.errors import UserError
from ragsite.text import clean


class UploadForm(PlacementForm):
    collection = CollectionField(
        Collection.objects.none(), empty_label=gettext_lazy("Choose one"), label=gettext_lazy("Collection")
    )
    path = forms.CharField(required=False, label=gettext_lazy("Path"))
    folder = forms.CharField(required=False, label=gettext_lazy("Folder"))
    file = forms.FileField(allow_empty_file=True, label=gettext_lazy("File"))
    field_order = ["collection"]

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(user, *args)
        # Preselect nothing if there are both open and closed collections.
        if self.collections.count() == 1:
            self.initial["collection"] = self.collections.get()
        elif not has_closed_collection():
            self.initial["collection"] = self.collections.filter(name=DEFAULT_COLLECTION).first()


class ProgressForm(forms.Form):
    ids = SimpleArrayField(forms.UUIDField())


def upload_page(request: HttpRequest) -> HttpResponse:
    """Render the page or, for files `dropped` on the library, the dialog. `dropped` names their folder, if any."""
    user, location = signed_in_user(request), Location.named_in(request)
    if not Collection.objects.filter(owner=None).exists():
        ensure_collection(user)
    form = UploadForm(user)
    if location.collection:
        form.initial["collection"] = location.collection
    here = within(access.managed_documents(user).filter(collection=location.collection), location.folder)
    context = {
        "title": gettext("Add documents"),
        "form": form,
        "location": location,
        "readers": json.dumps({each.pk: collection_readers(each) for each in form.collections}),
        "has_narrowed": bool(location.folder) and here.filter(withdrawn_at=None).exclude(narrowed_to=None).exists(),
        "max_bytes": settings.MAX_FILE_BYTES,
    }
    if "dropped" not in request.GET:
        return render_page(request, "admin/knowledge/upload.html", context)
    # A folder that kept its name before does so again, so that its files become new versions.
    name = clean(request.GET["dropped"]).strip()
    earlier = here.filter(origin__kind=Origin.Kind.FOLDER, origin__name=name)
    context["dropped_folder"] = name
    context["keeps_folder"] = earlier.filter(origin_path__startswith=prefix_of(location.inner(name).folder)).exists()
    return render_page(request, "admin/knowledge/_upload_dialog.html", context)


@require_POST
def receive_file(request: HttpRequest) -> JsonResponse:
    user = signed_in_user(request)
    form = UploadForm(user, request.POST, request.FILES)
    if not form.is_valid():
        field, errors = next(iter(form.errors.items()))
        raise UserError(f"{form[field].label}: {errors[0]}")
    data = form.cleaned_data
    audience = Audience.if_any(data["groups"], data["users"])
    path = data["path"] or data["file"].name
    try:
        upload = upload_file(user, data["collection"], path, data["file"], audience, folder=data["folder"])
    except LeftOut as reason:
        return JsonResponse(LeftOutOut(path=path, left_out=str(reason)).model_dump(mode="json"))
    url = reverse("admin:knowledge_document_change", args=[upload.document.pk])
    return JsonResponse(UploadOut.of_upload(upload, user).model_dump(mode="json") | {"url": url})


@require_POST
def report_progress(request: HttpRequest) -> JsonResponse:
    form = ProgressForm(request.POST)
    user = signed_in_user(request)
    ids = form.cleaned_data["ids"] if form.is_valid() else []
    documents = access.managed_documents(user).filter(pk__in=ids).select_related("collection")
    # Most are still queued, and have no progress to report.
    started = documents.exclude(newest_extraction__status=Status.QUEUED)
    return JsonResponse({str(each.pk): DocumentOut.of(each, user).model_dump(mode="json") for each in started})
