"""The console's page for content health."""

import datetime
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from chat.actions import health, referrals
from chat.actions.verified import MAX_OWNER_QUESTION_CHARS, publish_owner_answer
from chat.health import findings, gaps
from chat.health.comparing import uncompared_documents
from chat.health.mail import wants_mail
from chat.health.pairs import shown_pairs, with_documents
from chat.models import DocumentPair
from knowledge.access import get_collection, get_managed_document, managed_collections, require_console
from knowledge.actions.documents import withdraw_document
from knowledge.models import Collection
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User
from ragsite.errors import UserError
from ragsite.text import whole_number_in

PER_PAGE = 20
TABS = {
    "questions": gettext_lazy("Questions"),
    "gaps": gettext_lazy("Knowledge gaps"),
    "contradictions": gettext_lazy("Contradictions"),
    "duplicates": gettext_lazy("Near-duplicates"),
    "overdue": gettext_lazy("Overdue reviews"),
}
PAIR_KINDS = {"contradictions": DocumentPair.Kind.CONTRADICTION, "duplicates": DocumentPair.Kind.DUPLICATE}


def health_page(request: HttpRequest) -> HttpResponse:
    require_console(user := signed_in_user(request))
    if request.method != "POST":
        return _render(request, user)
    try:
        if (action := ACTIONS.get(request.POST.get("action", ""))) is None:
            raise UserError(gettext("There is no such action."))
        messages.success(request, action(user, request.POST))
    except UserError as error:
        messages.error(request, str(error))
        response = _render(request, user)  # With what was typed.
        response.status_code = error.status
        return response
    return redirect(request.get_full_path())


def _render(request: HttpRequest, user: User) -> HttpResponse:
    managed = dict(managed_collections(user).values_list("pk", "name"))
    chosen = whole_number_in(request.GET.get("collection", ""))
    collections = managed_collections(user).filter(pk=chosen) if chosen in managed else managed_collections(user)
    counts = asdict(findings.health_counts(user, collections))
    tab = request.GET.get("show", "")
    tab = tab if tab in TABS else next((name for name in TABS if counts[name]), "questions")
    is_settled = "settled" in request.GET and tab in ("questions", *PAIR_KINDS)
    page = Paginator(_rows(user, collections, tab, is_settled), PER_PAGE).get_page(request.GET.get("page"))
    items: list[Any] = list(page)
    if tab == "gaps":
        items = gaps.described(user, items)
    elif tab in PAIR_KINDS:
        items = shown_pairs(items, managed)
    today = timezone.localdate()
    context = {
        "title": gettext("Content health"),
        "tabs": [(name, label, counts[name]) for name, label in TABS.items()],
        "tab": tab,
        "is_settled": is_settled,
        "page": page,
        "items": items,
        "managed": managed.items(),
        "chosen": chosen,
        "typed": request.POST,
        "typed_for": _id(request.POST),
        "limits": {"reply": referrals.MAX_REPLY_CHARS, "question": MAX_OWNER_QUESTION_CHARS},
        "tomorrow": today + datetime.timedelta(1),
        "next_year": today + datetime.timedelta(365),
        "compares": settings.COMPARES_DOCUMENTS,
        "uncompared": tab in PAIR_KINDS and uncompared_documents(user).filter(collection__in=collections).count(),
        "has_mail": bool(settings.EMAIL_HOST),
        "wants_mail": wants_mail(user),
    }
    return render_page(request, "admin/health/page.html", context)


def _rows(user: User, collections: QuerySet[Collection], tab: str, is_settled: bool) -> QuerySet[Any, Any]:
    if tab == "questions":
        sent = findings.referrals_in(user, collections).filter(closed_at__isnull=not is_settled)
        related = ("collection", "closed_by", "answer__turn__conversation__owner")
        return sent.select_related(*related).order_by("-closed_at", "pk")
    if tab == "gaps":
        return gaps.open_gaps(user, collections)
    if tab == "overdue":
        return findings.overdue_documents(user, collections).select_related("collection").order_by("due", "pk")
    pairs = (findings.dismissed_pairs if is_settled else findings.open_pairs)(user, collections)
    return with_documents(pairs.filter(kind=PAIR_KINDS[tab]))


def _id(form: QueryDict) -> int:
    return whole_number_in(form.get("id", "")) or 0


@transaction.atomic
def _reply(user: User, form: QueryDict) -> str:
    referrals.reply_to_referral(user, _id(form), form.get("reply", ""))
    if "publish" not in form:
        return gettext("Your reply was sent.")
    referrals.publish_reply(user, _id(form), form.get("question", ""))
    return gettext("Your reply was sent, and will be a verified answer in a moment.")


def _decline(user: User, form: QueryDict) -> str:
    referrals.decline_referral(user, _id(form))
    return gettext("The question was closed, and its asker was told.")


def _publish(user: User, form: QueryDict) -> str:
    referrals.publish_reply(user, _id(form), form.get("question", ""))
    return gettext("The reply will be a verified answer in a moment.")


@transaction.atomic
def _answer_gap(user: User, form: QueryDict) -> str:
    health.dismiss_gap(user, _id(form))
    collection = get_collection(user, form.get("collection", ""))
    publish_owner_answer(user, collection, form.get("question", ""), form.get("reply", ""))
    return gettext("Your answer will be a verified answer in a moment.")


def _dismiss_gap(user: User, form: QueryDict) -> str:
    health.dismiss_gap(user, _id(form))
    return gettext("Dismissed. It comes back if people go on asking.")


def _dismiss_pair(user: User, form: QueryDict) -> str:
    health.set_pair_dismissed(user, _id(form), True)
    return gettext("Dismissed until one of the two documents changes.")


def _reopen_pair(user: User, form: QueryDict) -> str:
    health.set_pair_dismissed(user, _id(form), False)
    return gettext("The pair is open again.")


def _supersede(user: User, form: QueryDict) -> str:
    older = health.supersede_in_pair(user, _id(form), form.get("document", ""))
    return gettext("“{path}” is superseded. It still answers questions about earlier days.").format(path=older.path)


def _withdraw(user: User, form: QueryDict) -> str:
    if "id" in form:
        document = health.withdraw_from_pair(user, _id(form), form.get("document", ""))
    else:
        withdraw_document(user, document := get_managed_document(user, form.get("document", "")))
    return gettext("“{path}” was withdrawn. You can restore it under Documents.").format(path=document.path)


def _mark_reviewed(user: User, form: QueryDict) -> str:
    try:
        next_review = datetime.date.fromisoformat(form.get("next_review", ""))
    except ValueError:
        raise UserError(gettext("Give the day of the next review, as year-month-day.")) from None
    document = health.mark_reviewed(user, form.get("document", ""), next_review)
    return gettext("“{path}” is marked as reviewed.").format(path=document.path)


def _check(user: User, form: QueryDict) -> str:
    health.queue_checks(user)
    return gettext("Ragsite is looking. Reload this page in a minute to see what it found.")


def _set_mail(user: User, form: QueryDict) -> str:
    health.set_weekly_mail(user, is_wanted := "wanted" in form)
    return gettext("The weekly mail is on.") if is_wanted else gettext("The weekly mail is off.")


# Each does one thing with the posted fields, and returns what to tell the user.
ACTIONS: dict[str, Callable[[User, QueryDict], str]] = {
    "reply": _reply,
    "decline": _decline,
    "publish": _publish,
    "answer-gap": _answer_gap,
    "dismiss-gap": _dismiss_gap,
    "dismiss-pair": _dismiss_pair,
    "reopen-pair": _reopen_pair,
    "supersede": _supersede,
    "withdraw": _withdraw,
    "reviewed": _mark_reviewed,
    "check": _check,
    "mail": _set_mail,
}
