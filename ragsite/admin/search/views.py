"""The page of results, and the part of it that the search dialog shows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext, gettext_lazy

from knowledge.views.decorators import for_signed_in
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.models import User
from ragsite.admin.navigation import console_sidebar
from ragsite.admin.search import documents, pages, records
from ragsite.admin.search.results import Result, Search
from ragsite.errors import Forbidden, Unavailable
from ragsite.text import clean_line

MAX_LENGTH = 200
PER_KIND, OF_ONE_KIND = 5, 50


class Kind(NamedTuple):
    label: Any
    find: Callable[[Search], Iterator[Result]]
    route: str = ""  # It is searched only for those who may open this page of the sidebar.


KINDS = {
    "pages": Kind(gettext_lazy("Pages and settings"), pages.pages_and_settings),
    "collections": Kind(gettext_lazy("Collections"), records.collections, "admin:knowledge_collection_changelist"),
    "sources": Kind(gettext_lazy("Sources"), records.sources, "admin:knowledge_source_changelist"),
    "people": Kind(gettext_lazy("People"), records.people, "admin:accounts_user_changelist"),
    "groups": Kind(gettext_lazy("Groups"), records.groups, "admin:auth_group_changelist"),
    "documents": Kind(gettext_lazy("Documents"), documents.by_name),
    "sets": Kind(gettext_lazy("Question sets"), records.question_sets, "admin:chat_evalset_changelist"),
    "verified": Kind(gettext_lazy("Verified answers"), records.verified_answers, "verified-answers"),
    "text": Kind(gettext_lazy("In the text of documents"), documents.by_text),
}


@dataclass(frozen=True)
class Section:
    kind: str
    label: str
    results: list[Result]
    has_more: bool = False
    error: str = ""


@for_signed_in
def search_page(request: HttpRequest, user: User) -> HttpResponse:
    if not (routes := {page.route for page in console_sidebar(request)["pages"]}):
        raise Forbidden(gettext("Only admins, collection managers and reviewers may search the console."))
    kinds = {name: kind for name, kind in KINDS.items() if not kind.route or kind.route in routes}
    text, only = clean_line(request.GET.get("q", "")), request.GET.get("kind", "")
    only = only if only in kinds else ""
    search = Search(user, routes, text[:MAX_LENGTH], OF_ONE_KIND if only else PER_KIND)
    is_too_long = len(text) > MAX_LENGTH
    wanted = [] if is_too_long or not text else [only] if only else kinds
    sections = [section for name in wanted if (section := _section(name, search)).results or section.error]
    context = {
        "title": gettext("Search"),
        "text": search.text,
        "is_too_long": is_too_long,
        "max_length": MAX_LENGTH,
        "only": only,
        "kinds": kinds,
        "sections": sections,
        "count": sum(len(section.results) for section in sections),
    }
    if "dialog" in request.GET:
        return render(request, "admin/_search_results.html", context)
    return render_page(request, "admin/search.html", context)


def _section(name: str, search: Search) -> Section:
    kind = KINDS[name]
    try:
        found = list(kind.find(replace(search, limit=search.limit + 1)))
    except Unavailable as error:  # OpenSearch is down, which must not hide the pages that help with that.
        return Section(name, kind.label, [], error=str(error))
    return Section(name, kind.label, found[: search.limit], len(found) > search.limit)
