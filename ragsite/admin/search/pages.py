"""Finds the console's own pages, and the settings on them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy

from chat.admin.forms import OptionsForm
from knowledge.admin.embedding_models import EmbeddingModelForm
from ragsite.admin.company import CompanyForm
from ragsite.admin.navigation import PAGES
from ragsite.admin.search.results import Result, Search
from ragsite.admin.servers import ServerForm


class Subpage(NamedTuple):
    """A page that the sidebar does not list. It is open to those who may open its parent."""

    parent: str
    label: Any
    route: str
    args: tuple[str, ...] = ()


DOCUMENTS, USERS = "admin:knowledge_document_changelist", "admin:accounts_user_changelist"
SOURCES, MODELS = "admin:knowledge_source_changelist", "admin:models"
EMBEDDING_MODEL = "admin:knowledge_embeddingspace_changelist"
SUBPAGES = [
    Subpage(DOCUMENTS, gettext_lazy("Add documents"), "admin:knowledge_document_add"),
    Subpage(SOURCES, gettext_lazy("Add a source"), "admin:knowledge_source_add"),
    Subpage(USERS, gettext_lazy("Add a user"), "admin:accounts_user_add"),
    Subpage("admin:auth_group_changelist", gettext_lazy("Add a group"), "admin:auth_group_add"),
    Subpage("admin:sign-in", gettext_lazy("Provisioning"), "admin:scim"),
    Subpage(MODELS, gettext_lazy("Language model"), "admin:server", ("writer",)),
    Subpage(MODELS, gettext_lazy("Local model"), "admin:local-model"),
    Subpage(MODELS, gettext_lazy("Embedding model"), EMBEDDING_MODEL),
    Subpage(MODELS, gettext_lazy("Embedding server"), "admin:server", ("embedder",)),
    Subpage(MODELS, gettext_lazy("Reranking server"), "admin:server", ("reranker",)),
    Subpage(MODELS, gettext_lazy("Token usage"), "admin:usage"),
]
# The next two are by a page's route and arguments.
FORMS: dict[tuple[str, ...], type[forms.Form]] = {
    ("admin:chat_answering",): OptionsForm,
    ("admin:company",): CompanyForm,
    ("admin:server", "writer"): ServerForm,
    (EMBEDDING_MODEL,): EmbeddingModelForm,
}
KEYWORDS: dict[tuple[str, ...], Any] = {
    ("admin:index",): gettext_lazy("dashboard, needs attention, queue"),
    (DOCUMENTS,): gettext_lazy("library, files, folders, withdraw, restore, purge"),
    ("admin:knowledge_document_add",): gettext_lazy("upload, import"),
    (SOURCES,): gettext_lazy("sync, connectors, SharePoint, Confluence, Google Drive, Git, S3, website"),
    ("admin:knowledge_collection_changelist",): gettext_lazy("permissions, access, readers, managers"),
    ("admin:chat_evalset_changelist",): gettext_lazy("question sets, runs, accuracy"),
    (USERS,): gettext_lazy("accounts, roles, reset password, deactivate, API tokens"),
    ("admin:accounts_user_add",): gettext_lazy("invite"),
    ("admin:sign-in",): gettext_lazy("single sign-on, SSO, OpenID Connect, OIDC, Entra, Okta"),
    ("admin:scim",): gettext_lazy("SCIM"),
    ("admin:server", "writer"): gettext_lazy("LLM, Ollama, OpenAI, Azure, Anthropic, Gemini, vLLM"),
    ("admin:local-model",): gettext_lazy("LLM, llama.cpp"),
    ("admin:usage",): gettext_lazy("cost"),
}


def pages_and_settings(search: Search) -> Iterator[Result]:
    """Yield those whose name has the words, and then those whose place, keywords or help text has the rest."""
    words, entries = search.text.casefold().split(), list(_entries(search))
    by_name = [result for result, _ in entries if all(word in result.name.casefold() for word in words)]
    by_any = [
        result
        for result, more in entries
        if all(word in f"{result.name} {result.detail} {more}".casefold() for word in words)
    ]
    return islice(dict.fromkeys([*by_name, *by_any]), search.limit)


def _entries(search: Search) -> Iterator[tuple[Result, str]]:
    """Yield each page that the user may open and then each setting, with further words to find it by."""
    listed = {page.route: page for page in PAGES if page.route in search.routes}
    pages: dict[tuple[str, ...], Result] = {
        (route,): Result(str(page.label), reverse(route), str(page.section or "")) for route, page in listed.items()
    }
    for each in SUBPAGES:
        if parent := listed.get(each.parent):
            url = reverse(each.route, args=each.args)
            pages[each.route, *each.args] = Result(str(each.label), url, f"{parent.section} → {parent.label}")
    for key, page in pages.items():
        yield page, str(KEYWORDS.get(key, ""))
    for key, form in FORMS.items():
        for name, field in form.base_fields.items() if key in pages else ():
            setting = Result(
                str(field.label), f"{pages[key].url}#id_{name}", f"{pages[key].detail} → {pages[key].name}"
            )
            yield setting, str(field.help_text)
