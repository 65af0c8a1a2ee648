from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from chat import access
from chat.models import Conversation
from knowledge.access import opens_console
from ragsite.accounts.models import User
from ragsite.text import shorten

CONVERSATIONS_PER_PAGE = 100
MAX_SEARCH_CHARS = 100


def sidebar(request: HttpRequest, user: User) -> dict[str, Any]:
    sought = shorten(request.GET.get("find", ""), MAX_SEARCH_CHARS).rstrip("…")
    listed = access.conversations_mentioning(user, sought).filter(channel=Conversation.Channel.WEB)
    pages = Paginator(listed.order_by("-is_pinned", "-updated_at"), CONVERSATIONS_PER_PAGE)
    return {
        "conversations": pages.get_page(request.GET.get("page")),
        "sought": sought,
        "opens_console": opens_console(user),
        "unseen_notices": access.unseen_notices(user).count(),
    }
