"""The documents and folders that were ticked in the library, for an action."""

from contextlib import suppress
from uuid import UUID

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from knowledge.models import Document
from ragsite.text import BOOLEAN_WORDS, clean

_FIELDS = ("action", ACTION_CHECKBOX_NAME, "select_across", "index")


class Selection:
    """A ticked value is a document's id, or a folder's path with a closing slash."""

    def __init__(self, request: HttpRequest) -> None:
        self.fields = [(name, value) for name in _FIELDS for value in request.POST.getlist(name)]
        self.is_everything = BOOLEAN_WORDS.get(request.POST.get("select_across", "").lower(), False)
        ticked = request.POST.getlist(ACTION_CHECKBOX_NAME)
        self.folders = [clean(value) for value in ticked if value.endswith("/")]
        self.ids = []
        for value in ticked:
            with suppress(ValueError):
                self.ids.append(UUID(value))

    @property
    def has_unseen(self) -> bool:
        """Return whether it takes in documents that the page did not list."""
        return self.is_everything or bool(self.folders)

    def among(self, documents: QuerySet[Document]) -> QuerySet[Document]:
        if self.is_everything:
            return documents
        return documents.filter(
            Q(*(Q(path__startswith=each) for each in self.folders), pk__in=self.ids, _connector=Q.OR)
        )
