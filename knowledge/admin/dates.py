"""The form on which managers correct the effective dates of many documents."""

import datetime
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy

from knowledge.actions.details import set_effective_date
from knowledge.admin.document_forms import DATE_INPUT
from knowledge.models import Document, DocumentVersion
from ragsite.accounts.identity import Reader

MAX_ROWS = 200  # Each adds fields to the request, of which Django takes 1,000.


class DatesForm(forms.Form):
    """One date for all the selected documents, or one for each of the first. An empty field changes nothing."""

    for_all = forms.DateField(
        widget=DATE_INPUT,
        required=False,
        label=gettext_lazy("One date for all"),
        help_text=gettext_lazy("A date that you enter below overrides it."),
    )

    def __init__(self, documents: QuerySet[Document], data: Any = None) -> None:
        super().__init__(data)
        self.documents = documents
        listed = list(documents.order_by("path", "pk")[:MAX_ROWS])
        versions = DocumentVersion.objects.filter(document__in=listed).order_by("document", "-number")
        newest = {version.document_id: version for version in versions.distinct("document")}
        for document in listed:
            self.fields[str(document.pk)] = forms.DateField(widget=DATE_INPUT, required=False, label=document.path)
        self.rows = [(document, newest[document.pk], self[str(document.pk)]) for document in listed]

    @transaction.atomic
    def apply(self, actor: Reader) -> list[Document]:
        """Set the dates, and return the documents that got one."""
        changed = []
        # Archives first, since their date passes to their files.
        for document in list(self.documents.order_by("-is_archive", "path")):
            date: datetime.date | None = self.cleaned_data.get(str(document.pk)) or self.cleaned_data["for_all"]
            if date:
                set_effective_date(actor, document, date)
                changed.append(document)
        return changed
