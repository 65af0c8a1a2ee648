"""Views that list, change, share, export and delete whole conversations."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from chat import access
from chat.actions import conversations
from chat.presentation.answers import show_shared
from chat.presentation.exports import all_transcripts, conversation_as_markdown
from chat.presentation.sharing import is_behind, limits_of
from chat.views.sidebar import sidebar
from knowledge.views.decorators import for_signed_in
from knowledge.views.downloads import attachment
from ragsite.accounts import audit
from ragsite.accounts.models import User
from ragsite.request_context import site_url_of


@for_signed_in
def listed(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "chat/_conversations.html", sidebar(request, user))


@for_signed_in
@require_POST
def change(request: HttpRequest, user: User, conversation_id: UUID) -> HttpResponse:
    current = access.get_conversation(user, conversation_id)
    if "title" in request.POST:
        conversations.rename_conversation(current, request.POST["title"])
    if "pinned" in request.POST:
        conversations.pin_conversation(current, request.POST["pinned"] == "true")
    return redirect(current)


@for_signed_in
def share(request: HttpRequest, user: User, conversation_id: UUID) -> HttpResponse:
    current = access.get_conversation(user, conversation_id)
    if request.method == "POST":
        (conversations.stop_sharing if "stop" in request.POST else conversations.share_conversation)(current)
        return redirect(request.path)
    link = current.share_key and site_url_of(request) + reverse("shared", args=[current.share_key])
    context = {"current": current, "link": link, "limits": limits_of(user, current), "is_behind": is_behind(current)}
    return render(request, "chat/share.html", context)


@for_signed_in
def shared(request: HttpRequest, user: User, key: UUID) -> HttpResponse:
    conversation = access.get_shared_conversation(key)
    answers = show_shared(user, conversation)
    # Not the title, which may repeat what a closed answer said.
    context = {
        "answers": answers,
        "closed": access.shared_answers(conversation).count() - len(answers),
        "owner": conversation.owner,
        "shared_at": conversation.shared_at,
    }
    return render(request, "chat/shared.html", sidebar(request, user) | context)


@for_signed_in
def markdown(request: HttpRequest, user: User, conversation_id: UUID) -> HttpResponseBase:
    current = access.get_conversation(user, conversation_id)
    audit.record(user, audit.Action.EXPORTED, "one of their own conversations")
    text = conversation_as_markdown(user, current, site_url_of(request))
    return attachment(text.encode(), f"{slugify(current.title, allow_unicode=True) or 'conversation'}.md")


@for_signed_in
def delete(request: HttpRequest, user: User, conversation_id: UUID | None = None) -> HttpResponse:
    current = access.get_conversation(user, conversation_id) if conversation_id else None
    if request.method != "POST":
        return render(request, "chat/delete.html", {"current": current})
    conversations.delete_conversations(user, current)
    return redirect("home")


@for_signed_in
def export(request: HttpRequest, user: User) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="conversations.json"'}
    audit.record(user, audit.Action.EXPORTED, "their own conversations")
    transcripts = all_transcripts(user, site_url_of(request))
    return StreamingHttpResponse(transcripts, content_type="application/json", headers=headers)
