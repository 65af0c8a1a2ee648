"""Where a page is in the library: at its top, in a collection, or in a folder."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext

from knowledge.admin.pickers import collection_choices
from knowledge.models import Collection, Document
from knowledge.queries.folders import prefix_of
from knowledge.readers.audiences import collection_readers
from knowledge.text.paths import normalise_path
from ragsite.accounts.identity import signed_in_user
from ragsite.errors import NotFound
from ragsite.text import whole_number_in

COLLECTION, FOLDER = "collection__id__exact", "folder"  # The query's parameters.


@dataclass(frozen=True)
class Location:
    collection: Collection | None = None
    folder: str = ""

    def __str__(self) -> str:
        return " / ".join(each.name for each in self.trail[1:])

    @classmethod
    def named_in(cls, request: HttpRequest) -> "Location":
        """Return the location that the query names, which must be in a collection that the user manages."""
        if COLLECTION not in request.GET:
            return cls()
        collections = collection_choices(signed_in_user(request))
        if (collection := collections.filter(pk=whole_number_in(request.GET[COLLECTION]) or 0).first()) is None:
            raise NotFound(gettext("There is no such collection."))
        folder = request.GET.get(FOLDER, "")
        return cls(collection, normalise_path(folder) if folder.strip("/ ") else "")

    @classmethod
    def of(cls, document: Document) -> "Location":
        return cls(document.collection, document.path.rpartition("/")[0])

    @property
    def name(self) -> str:
        return self.folder.rpartition("/")[2] or str(self.collection or gettext("Documents"))

    @property
    def readers(self) -> str:
        return collection_readers(self.collection) if self.collection else ""

    @property
    def trail(self) -> list["Location"]:
        """Return the locations from the top of the library down to this one."""
        parts = self.folder.split("/") if self.folder else []
        inner = [Location(self.collection, "/".join(parts[:depth])) for depth in range(len(parts) + 1)]
        return [Location(), *inner] if self.collection else [self]

    @property
    def query(self) -> dict[str, str]:
        query = {COLLECTION: str(self.collection.pk), FOLDER: self.folder} if self.collection else {}
        return {name: value for name, value in query.items() if value}

    @property
    def url(self) -> str:
        return reverse("admin:knowledge_document_changelist", query=self.query)

    @property
    def upload_url(self) -> str:
        return reverse("admin:knowledge_document_add", query=self.query)

    @property
    def drop_hint(self) -> str:
        if self.collection is None:
            return gettext("Drop, and choose a collection next.")
        return gettext("Drop to add to {location}. Readers: {readers}.").format(location=self, readers=self.readers)

    def inner(self, name: str) -> "Location":
        return Location(self.collection, prefix_of(self.folder) + name)
