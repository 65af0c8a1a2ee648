"""The list of documents as a library: collections, the folders in them, and the documents in those."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ORDER_VAR, SEARCH_VAR, ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy, ngettext

from knowledge import access
from knowledge.admin.locations import COLLECTION, FOLDER, Location
from knowledge.admin.pickers import collection_choices
from knowledge.models import Document
from knowledge.queries import folders
from knowledge.queries.folders import Folder, Totals
from knowledge.readers.audiences import Membership, document_readers
from ragsite.accounts.identity import signed_in_user

# Each column's heading, and the field that sorts it.
COLUMNS = {
    "name": (gettext_lazy("Name"), "title"),
    "readers": (gettext_lazy("Who can read it"), ""),
    "status": (gettext_lazy("Status"), "newest_extraction__status"),
    "dated": (gettext_lazy("Dated"), "newest_extraction__version__effective_date"),
    "updated": (gettext_lazy("Updated"), "updated_at"),
}


@dataclass(frozen=True)
class FolderRow:
    location: Location
    folder: Folder
    readers: str


class Library(ChangeList):
    """A change list whose queryset holds all that lies within a location, at any depth, so that actions reach it.

    While browsing, a page shows only the folders and documents directly there. A search or a filter lists every match.
    """

    def __init__(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        self.location, self.user = Location.named_in(request), signed_in_user(request)
        super().__init__(request, *args, **kwargs)

    @property
    def is_filtered(self) -> bool:
        return any(
            str(value).strip() for name, value in self.params.items() if name not in (COLLECTION, FOLDER, ORDER_VAR)
        )

    @property
    def is_browsing(self) -> bool:
        return self.location.collection is not None and not self.is_filtered

    @property
    def order(self) -> str:
        """Return the column that sorts the list, after a minus sign if it descends."""
        asked = str(self.params.get(ORDER_VAR, ""))
        is_sortable = COLUMNS.get(asked.removeprefix("-"), ("", ""))[1]
        return asked if is_sortable else "name" if self.is_browsing else "-updated"

    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        return {name: value for name, value in super().get_filters_params(params).items() if name != FOLDER}

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Document]) -> list[Any]:
        sign = "-" if self.order.startswith("-") else ""
        return [sign + COLUMNS[self.order.removeprefix("-")][1], "pk"]

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Document]:
        return folders.within(super().get_queryset(request, exclude_parameters), self.location.folder)

    def get_results(self, request: HttpRequest) -> None:
        """Load one page of rows, in which the folders come before the documents."""
        documents, folder, membership = self.queryset, self.location.folder, Membership()
        inner = folders.folders_in(self._documents_here(), folder) if self.is_browsing else []
        documents = folders.directly_in(documents, folder) if self.is_browsing else documents
        self._count_documents()
        if self.is_filtered:
            self.selectable_count = self.result_count = documents.count()
        else:
            self.selectable_count = self.totals.with_withdrawn
            self.result_count = max(self.selectable_count - sum(each.totals.with_withdrawn for each in inner), 0)
        self.page = Paginator(range(len(inner) + self.result_count), self.list_per_page).get_page(self.page_num)
        start, stop = max(self.page.start_index() - 1, 0), self.page.end_index()
        self.folder_rows = self._folder_rows(inner[start:stop], membership)
        self.result_list = documents[max(start - len(inner), 0) : max(stop - len(inner), 0)]
        self.document_rows = [(each, document_readers(each, membership)) for each in self.result_list]

    def headings(self) -> list[dict[str, Any]]:
        def heading(name: str, label: Any, field: str) -> dict[str, Any]:
            direction = {name: "ascending", f"-{name}": "descending"}.get(self.order, "")
            url = self.get_query_string({ORDER_VAR: f"-{name}" if self.order == name else name}) if field else ""
            return {"name": name, "label": label, "direction": direction, "url": url}

        return [heading(name, *column) for name, column in COLUMNS.items()]

    def filter_menus(self) -> list[admin.SimpleListFilter]:
        return [each for each in self.filter_specs if isinstance(each, admin.SimpleListFilter)]

    def kept_parameters(self) -> list[tuple[str, Any]]:
        """Return the parameters that the search form has no field for, and must send again."""
        shown = {SEARCH_VAR, *(each.parameter_name for each in self.filter_menus())}
        return [(name, value) for name, value in self.params.items() if name not in shown]

    def _documents_here(self) -> QuerySet[Document]:
        documents, collection = access.managed_documents(self.user), self.location.collection
        return (
            folders.within(documents.filter(collection=collection), self.location.folder) if collection else documents
        )

    def _count_documents(self) -> None:
        here = self._documents_here()
        self.collection_tiles: list[tuple[Location, Totals]] = []
        if self.location.collection or self.is_filtered or self.page_num > 1:
            self.totals = folders.totals_of(here)
        else:
            totals = folders.totals_by_collection(here)
            collections = collection_choices(self.user)
            self.collection_tiles = [(Location(each), totals.get(each.pk, Totals())) for each in collections]
            self.totals = sum(totals.values(), Totals())
        self.read_meanwhile = folders.count_read_meanwhile(here) if self.totals.pending else 0

    def _folder_rows(self, shown: list[Folder], membership: Membership) -> list[FolderRow]:
        paths = [each.typical_path for each in shown if each.typical_path and each.restricted]
        documents = self.root_queryset.filter(collection=self.location.collection, path__in=paths) if paths else []
        typical = {each.path: document_readers(each, membership) for each in documents}

        def readers(folder: Folder) -> str:
            if not folder.restricted:
                return self.location.readers
            mixed = ngettext(
                "{readers}; {count:,} document is restricted",
                "{readers}; {count:,} documents are restricted",
                folder.restricted,
            ).format(readers=self.location.readers, count=folder.restricted)
            return typical.get(folder.typical_path, mixed)

        return [FolderRow(self.location.inner(each.name), each, readers(each)) for each in shown]
