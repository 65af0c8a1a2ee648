"""The page from which an asker sends an unanswered question to a collection's owners."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext

from chat import access
from chat.actions.referrals import MAX_QUESTION_CHARS, may_be_referred, refer_question, take_back_referral
from chat.models import Answer
from knowledge.access import owners_of, readable_collections
from knowledge.views.decorators import for_signed_in
from ragsite.accounts import limits
from ragsite.accounts.models import User
from ragsite.errors import UserError
from ragsite.text import whole_number_in


@for_signed_in
def refer(request: HttpRequest, user: User, answer_id: UUID) -> HttpResponse:
    answer = access.get_visible_answer(user, answer_id)
    if request.method != "POST":
        return _render(request, user, answer)
    limits.count_request(user)
    try:
        if "take_back" in request.POST:
            take_back_referral(user, answer_id)
        elif (collection := whole_number_in(request.POST.get("collection", ""))) is None:
            raise UserError(gettext("Choose whom to ask."))
        else:
            refer_question(user, answer_id, collection, request.POST.get("question", ""))
    except UserError as error:
        return _render(request, user, answer, error)
    return redirect(answer)


def _render(request: HttpRequest, user: User, answer: Answer, error: UserError | None = None) -> HttpResponse:
    referral = access.own_referrals(user).filter(answer=answer).select_related("collection").first()
    if not error and (not may_be_referred(answer) or (referral and referral.closed_at)):
        return redirect(answer)
    collections = readable_collections(user)
    owners = owners_of(collections)
    found = answer.sources.order_by("rank").values_list("chunk__extraction__version__document__collection", flat=True)
    nearest = next((pk for pk in found if pk in owners), None)
    context = {
        "answer": answer,
        "referral": referral,
        "owners": owners.get(referral.collection_id, []) if referral else [],
        "choices": [(each, owners[each.pk]) for each in sorted(collections, key=lambda each: each.pk != nearest)],
        "chosen": whole_number_in(request.POST.get("collection", "")) or nearest,
        "question": request.POST.get("question", answer.turn.question),
        "limit": MAX_QUESTION_CHARS,
        "error": error,
    }
    return render(request, "chat/refer.html", context, status=error.status if error else 200)
