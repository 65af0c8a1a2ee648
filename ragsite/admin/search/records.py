"""Finds collections, sources, people, groups, question sets and verified answers by name."""

from collections.abc import Iterator

from django.contrib.auth.models import Group
from django.urls import reverse
from django.utils.translation import gettext

from chat.access import readable_verified_answers
from chat.models import EvalSet
from chat.reviewing.views import PER_PAGE
from knowledge.access import managed_collections
from knowledge.models import Source
from ragsite.accounts.access import managed_users
from ragsite.admin.search.results import Result, Search
from ragsite.text import shorten

MAX_SHOWN_LENGTH = 160


def collections(search: Search) -> Iterator[Result]:
    for each in search.among(managed_collections(search.user), "name", "description"):
        yield Result(each.name, reverse("admin:knowledge_collection_change", args=[each.pk]), each.description)


def sources(search: Search) -> Iterator[Result]:
    rows = Source.objects.filter(collection__in=managed_collections(search.user)).select_related("collection")
    for each in search.among(rows, "name", "kind"):
        url = reverse("admin:knowledge_source_change", args=[each.pk])
        yield Result(each.name, url, each.collection.name, each.get_health_display())


def people(search: Search) -> Iterator[Result]:
    for each in search.among(managed_users(search.user), "username", "first_name", "last_name", "email"):
        facts = dict.fromkeys([each.get_full_name(), each.username, each.email, each.get_role_display()])
        name, *others = filter(None, facts)
        url = reverse("admin:accounts_user_change", args=[each.pk])
        yield Result(name, url, " · ".join(others), "" if each.is_active else gettext("Deactivated"))


def groups(search: Search) -> Iterator[Result]:
    for each in search.among(Group.objects.all(), "name"):
        yield Result(each.name, reverse("admin:auth_group_change", args=[each.pk]))


def question_sets(search: Search) -> Iterator[Result]:
    for each in search.among(EvalSet.objects.all(), "name"):
        yield Result(each.name, reverse("admin:chat_evalset_overview", args=[each.pk]))


def verified_answers(search: Search) -> Iterator[Result]:
    """Yield those whose sources the user may read. Each leads to its page of the list."""
    readable = readable_verified_answers(search.user)
    found = list(search.among(readable, "question", "text"))
    listed = list(readable.values_list("pk", flat=True)) if found else []
    pages = {pk: place // PER_PAGE + 1 for place, pk in enumerate(listed)}
    for each in found:
        url = reverse("verified-answers", query={"page": pages.get(each.pk, 1)})
        question, text = (shorten(words, MAX_SHOWN_LENGTH) for words in (each.question, each.text))
        yield Result(question, url, text, gettext("Retired") if each.is_retired else "")
