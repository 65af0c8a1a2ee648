"""The console's actions on what a document's original holds and does not show."""

from collections.abc import Callable

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy, ngettext

from knowledge.actions.hidden_content import set_opens_original, set_reads_hidden
from knowledge.admin.document_filters import HOLDS_MORE
from knowledge.models import Document
from ragsite.accounts.identity import Reader, signed_in_user


class HiddenContentActions(admin.ModelAdmin):
    @admin.action(description=gettext_lazy("Let every reader find the hidden content"))
    def read_hidden(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._set(request, queryset, set_reads_hidden, True)

    @admin.action(description=gettext_lazy("Leave the hidden content out"))
    def leave_hidden_out(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._set(request, queryset, set_reads_hidden, False)

    def open_original(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._set(request, queryset.filter(HOLDS_MORE), set_opens_original, True)

    def close_original(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._set(request, queryset, set_opens_original, False)

    def _set(
        self,
        request: HttpRequest,
        queryset: QuerySet[Document],
        action: Callable[[Reader, Document, bool], bool],
        to: bool,
    ) -> None:
        count = sum(action(signed_in_user(request), document, to) for document in list(queryset))
        message = ngettext("Changed {count:,} document.", "Changed {count:,} documents.", count)
        self.message_user(request, message.format(count=count))
