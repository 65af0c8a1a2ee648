from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from chat import access
from chat.actions.answers import end_answer
from chat.actions.notices import mark_seen
from chat.actions.queue import flag_answer, rate_answer
from chat.answering.asking import ask_in_conversation
from chat.answering.model_use import ModelUse, use_of
from chat.answering.request import AnswerRequest
from chat.models import Answer, Citation, Feedback
from chat.presentation.answers import show_answer, show_conversation
from chat.presentation.receipts import receipt_of
from chat.presentation.sharing import limits_of
from chat.presentation.transcribing import answer_as_text
from chat.text.markdown import as_text_to_paste
from chat.views.attachments import attachments_of, with_attachments
from chat.views.filters import FilterForm
from chat.views.rows import rows_response
from chat.views.sidebar import sidebar
from chat.views.welcome import welcome
from knowledge.access import get_document, readable_extractions
from knowledge.llm.factory import configured_model
from knowledge.retrieval.options import live_options
from knowledge.text.layout import page_at
from knowledge.text.quotes import find_quote
from knowledge.views.decorators import for_signed_in
from knowledge.views.documents import source_response
from knowledge.views.downloads import attachment, original_response
from ragsite.accounts import limits
from ragsite.accounts.models import User
from ragsite.errors import NotFound
from ragsite.request_context import site_url_of

MAX_NOTICES = 200


@for_signed_in
def conversation(request: HttpRequest, user: User, conversation_id: UUID | None = None) -> HttpResponse:
    current = access.get_conversation(user, conversation_id) if conversation_id else None
    shown = show_conversation(user, current) if current else []
    scope = shown[-1].answer.turn.scope if shown else {}
    if current:
        mark_seen(user, current)
    elif document_id := request.GET.get("document"):
        document = get_document(user, document_id)
        scope = {"documents": [document.pk], "collections": [document.collection.name]}
    context = sidebar(request, user) | {
        "current": current,
        "answers": shown,
        "is_link_limited": bool(current and current.share_key and limits_of(user, current)),
        "about": document if scope and not current else None,
        "reasons": Feedback.Reason.choices,
        "is_sampled": settings.REVIEW_SAMPLE_PERCENT > 0,
        "attachments": attachments_of(user, current),
        "may_attach": settings.ATTACHMENT_QUOTA_BYTES > 0,
        "with_company": bool(scope.get("attachments")),
        "filters": FilterForm.from_scope(user, scope),
        "quotes_only": not (model := configured_model()) or use_of(model, live_options()) == ModelUse.CHOOSE,
    }
    return render(request, "chat/conversation.html", context | ({} if current or scope else welcome(request, user)))


@for_signed_in
@require_POST
def ask(request: HttpRequest, user: User) -> JsonResponse:
    limits.count_request(user)
    conversation_id = request.POST.get("conversation")
    current = access.get_conversation(user, conversation_id) if conversation_id else None
    filters = FilterForm(user, request.POST)
    question, scope = request.POST.get("question", ""), with_attachments(filters.scope(), user, request.POST)
    answer_request = AnswerRequest(user, question, (), scope, filters.cleaned_data["deep"])
    edited = access.get_own_answer(user, request.POST["replacing"]).turn if request.POST.get("replacing") else None
    repeated = access.get_own_answer(user, request.POST["repeating"]).turn if request.POST.get("repeating") else None
    earlier = edited or repeated
    answer = ask_in_conversation(answer_request, earlier.conversation if earlier else current, edited, repeated)
    current = answer.turn.conversation
    shown = show_conversation(user, current) if edited else []
    replaced = [each for each in shown if edited and edited.pk <= each.answer.turn_id < answer.turn_id]
    return JsonResponse(
        {
            "conversation": current.pk,
            "title": current.title,
            "actions": render_to_string("chat/_actions.html", {"current": current}, request),
            "list": render_to_string(
                "chat/_conversations.html", sidebar(request, user) | {"current": current}, request
            ),
            "url": reverse("conversation", args=[current.pk]),
            "html": render_to_string("chat/_turn.html", {"shown": show_answer(user, answer.pk)}),
            "replaced": "".join(render_to_string("chat/_turn.html", {"shown": each}) for each in replaced),
        }
    )


@for_signed_in
@require_POST
def stop(request: HttpRequest, user: User, answer_id: UUID) -> HttpResponse:
    end_answer(access.get_own_answer(user, answer_id).pk, Answer.Status.STOPPED)
    return HttpResponse(status=204)


@for_signed_in
@require_POST
def feedback(request: HttpRequest, user: User, answer_id: UUID) -> JsonResponse:
    if "rating" in request.POST:
        rate_answer(user, answer_id, {"up": 1, "down": -1}.get(request.POST["rating"], 0))
    else:
        flag_answer(user, answer_id, request.POST.get("reason", ""), request.POST.get("comment", ""))
    return JsonResponse({"html": render_to_string("chat/_answer.html", {"shown": show_answer(user, answer_id)})})


@for_signed_in
def answer_text(request: HttpRequest, user: User, answer_id: UUID) -> HttpResponse:
    text = answer_as_text(show_answer(user, answer_id), site_url_of(request))
    return HttpResponse(text, content_type="text/plain; charset=utf-8")


@for_signed_in
def notices(request: HttpRequest, user: User) -> HttpResponse:
    if request.method == "POST":
        mark_seen(user)
        return redirect("notices")
    listed = access.notices_for(user).select_related("answer__turn").order_by("is_seen", "-created_at")
    return render(request, "chat/notices.html", sidebar(request, user) | {"notices": listed[:MAX_NOTICES]})


@for_signed_in
def receipt(request: HttpRequest, user: User, answer_id: UUID) -> HttpResponse:
    record = receipt_of(user, answer_id, site_url_of(request))
    if "download" in request.GET:
        return attachment(record.model_dump_json(indent=2).encode(), f"receipt-{answer_id}.json")
    text = as_text_to_paste(record.answer, {each.n: each.links for each in record.citations})
    return render(request, "chat/receipt.html", {"receipt": record, "text": text})


@for_signed_in
def citation(request: HttpRequest, user: User, answer_id: UUID, number: int) -> HttpResponse:
    cited = access.get_citation(user, answer_id, number)
    numbers = sorted(set(access.openable_citations(user).filter(answer=answer_id).values_list("number", flat=True)))
    urls = [reverse("citation", args=[answer_id, each]) for each in numbers]
    place = numbers.index(number)
    steps = {"number": number, "count": len(urls), "previous": urls[:place][-1:], "next": urls[place + 1 :][:1]}
    extraction = access.whole_source_of(user, cited)
    if cited.rows and extraction == cited.source.chunk.extraction:
        return rows_response(request, cited)
    mark: tuple[int, int] | None = (cited.start, cited.end)
    if extraction and extraction != cited.source.chunk.extraction:
        mark = find_quote(cited.quote, extraction.text, cited.start)
    if not (extraction and mark):
        return _quote_alone(request, user, cited, steps)
    return source_response(
        request, user, extraction, reverse("citation-original", args=[answer_id, number]), mark, steps
    )


@for_signed_in
def cited_original(request: HttpRequest, user: User, answer_id: UUID, number: int) -> FileResponse:
    cited = access.get_citation(user, answer_id, number)
    if (extraction := access.whole_source_of(user, cited)) is None:
        raise NotFound(gettext("This version is no longer open to you; only the quoted passage is."))
    return original_response(extraction, user)


def _quote_alone(request: HttpRequest, user: User, cited: Citation, steps: dict[str, Any]) -> HttpResponse:
    extraction = cited.source.chunk.extraction
    current = readable_extractions(user).filter(live_for=extraction.version.document_id)
    context = {
        "title": extraction.title,
        "version": extraction.version,
        "page": page_at(extraction.page_starts, cited.start),
        "position": cited.position,
        "quote": cited.quote,
        "has_current": current.exists(),
        "was_read_again": current.filter(version=extraction.version_id).exists(),
        "steps": steps,
    }
    return render(request, "chat/_quote.html" if "panel" in request.GET else "chat/quote.html", context)
