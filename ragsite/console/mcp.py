"""MCP over streamable HTTP. It keeps no sessions, so any web process can take any request."""

from importlib import import_module

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from channels.db import database_sync_to_async
from django.conf import settings

from ragsite.accounts.api import NEEDS_TOKEN, admit_token
from ragsite.console.guards import Application, Message, Receive, Send, header, is_own_host, is_own_origin, send_json
from ragsite.errors import Refusal
from ragsite.translation import gettext
from ragsite.visits import current_visit

PATH = "/mcp"


def with_mcp(application: Application) -> Application:
    async def route(scope: Message, receive: Receive, send: Send) -> None:
        if scope["path"].removesuffix("/") != PATH:
            return await application(scope, receive, send)
        async with ThreadSensitiveContext():  # A thread of its own, as Django gives each request.
            return await _serve(scope, receive, send)

    return route


async def _serve(scope: Message, receive: Receive, send: Send) -> None:
    if visit := current_visit.get():
        visit.route = PATH
    if not is_own_host(scope) or (header(scope, b"origin") and not is_own_origin(scope)):
        return await send_json(send, 403, gettext("The request is for another host, or came from another site."))
    scheme, _, token = header(scope, b"authorization").partition(" ")
    try:
        user = await database_sync_to_async(admit_token)(token) if scheme.lower() == "bearer" else None
    except Refusal as refusal:
        return await send_json(send, refusal.status, str(refusal), refusal.headers)
    if user is None:
        return await send_json(send, 401, NEEDS_TOKEN, {"WWW-Authenticate": "Bearer"})
    if visit:
        visit.user_id = user.pk
    server = (await sync_to_async(import_module)("chat.tools")).server  # Slow to import, and few sites use it.
    security = import_module("mcp.server.transport_security").TransportSecuritySettings
    checked_above = security(enable_dns_rebinding_protection=False)
    server.streamable_http_app(json_response=True, stateless_http=True, transport_security=checked_above)
    manager, site_url = server.session_manager, settings.PUBLIC_URL or f"{scope['scheme']}://{header(scope, b'host')}"
    async with manager.run():
        return await manager.handle_request(scope | {"user": user, "site_url": site_url}, receive, send)
