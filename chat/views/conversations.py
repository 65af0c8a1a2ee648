"""Views that list, change, share, export and delete whole conversations."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from chat import access
from chat.actions import conversations
from chat.presentation.answers import show_shared
from chat.presentation.exports import all_transcripts, conversation_as_markdown
from chat.views.sidebar import sidebar
from knowledge.views.downloads import attachment
from ragsite.accounts import audit
from ragsite.accounts.identity import signed_in_user
from ragsite.request_context import site_url_of


@login_required
@never_cache
def listed(request: HttpRequest) -> HttpResponse:
    return render(request, "chat/_conversations.html", sidebar(request))


@login_required
@require_POST
def change(request: HttpRequest, conversation_id: UUID) -> HttpResponse:
    current = access.get_conversation(signed_in_user(request), conversation_id)
    if "title" in request.POST:
        conversations.rename_conversation(current, request.POST["title"])
    if "pinned" in request.POST:
        conversations.pin_conversation(current, request.POST["pinned"] == "true")
    return redirect(current)


@login_required
@never_cache
def share(request: HttpRequest, conversation_id: UUID) -> HttpResponse:
    current = access.get_conversation(signed_in_user(request), conversation_id)
    if request.method == "POST":
        (conversations.stop_sharing if "stop" in request.POST else conversations.share_conversation)(current)
        return redirect(request.path)
    link = current.share_key and site_url_of(request) + reverse("shared", args=[current.share_key])
    return render(request, "chat/share.html", {"current": current, "link": link})


@login_required
@never_cache
def shared(request: HttpRequest, key: UUID) -> HttpResponse:
    conversation = access.get_shared_conversation(key)
    answers = show_shared(signed_in_user(request), conversation)
    # Not the title, which may repeat what a closed answer said.
    context = {
        "answers": answers,
        "closed": access.shared_answers(conversation).count() - len(answers),
        "owner": conversation.owner,
        "shared_at": conversation.shared_at,
    }
    return render(request, "chat/shared.html", sidebar(request) | context)


@login_required
@never_cache
def markdown(request: HttpRequest, conversation_id: UUID) -> HttpResponseBase:
    user = signed_in_user(request)
    current = access.get_conversation(user, conversation_id)
    audit.record(user, audit.Action.EXPORTED, "one of their own conversations")
    text = conversation_as_markdown(user, current, site_url_of(request))
    return attachment(text.encode(), f"{slugify(current.title, allow_unicode=True) or 'conversation'}.md")


@login_required
@never_cache
def delete(request: HttpRequest, conversation_id: UUID | None = None) -> HttpResponse:
    user = signed_in_user(request)
    current = access.get_conversation(user, conversation_id) if conversation_id else None
    if request.method != "POST":
        return render(request, "chat/delete.html", {"current": current})
    conversations.delete_conversations(user, current)
    return redirect("home")


@login_required
@never_cache
def export(request: HttpRequest) -> StreamingHttpResponse:
    user, headers = signed_in_user(request), {"Content-Disposition": 'attachment; filename="conversations.json"'}
    audit.record(user, audit.Action.EXPORTED, "their own conversations")
    transcripts = all_transcripts(user, site_url_of(request))
    return StreamingHttpResponse(transcripts, content_type="application/json", headers=headers)
