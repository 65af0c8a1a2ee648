"""MCP over streamable HTTP. It keeps no sessions, so any web process can take any request."""

import functools
from importlib import import_module
from typing import Any

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from channels.db import database_sync_to_async
from django.conf import settings
from django.utils.translation import gettext

from ragsite.accounts.api import NEEDS_TOKEN, TokenRefused, admit_token
from ragsite.errors import UserError
from ragsite.request_context import current_request
from ragsite.text import shorten
from ragsite.web.guards import (
    Application,
    Message,
    Receive,
    Send,
    header,
    is_own_host,
    is_own_origin,
    refuse,
    send_json,
    too_large,
)
from ragsite.web.unknown_fields import MAX_NAME_LENGTH, error_message, errors_in_json, forbid_unknown_fields

PATH = "/mcp"


def with_mcp(application: Application) -> Application:
    async def route(scope: Message, receive: Receive, send: Send) -> None:
        if scope["path"].removesuffix("/") != PATH:
            return await application(scope, receive, send)
        async with ThreadSensitiveContext():  # A thread of its own, as Django gives each request.
            return await _serve(scope, receive, send)

    return route


async def _serve(scope: Message, receive: Receive, send: Send) -> None:
    if request_context := current_request.get():
        request_context.route = PATH
    if not is_own_host(scope) or (header(scope, b"origin") and not is_own_origin(scope)):
        return await send_json(send, 403, gettext("The request is for another host, or came from another site."))
    scheme, _, token = header(scope, b"authorization").partition(" ")
    try:
        if scheme.lower() != "bearer":
            raise TokenRefused(str(NEEDS_TOKEN))
        user = await database_sync_to_async(admit_token)(token)
    except UserError as error:
        return await send_json(send, error.status, str(error), error.headers)
    if request_context:
        request_context.user_id = user.pk
    server = await sync_to_async(_strict_server)()
    security, declared = import_module("mcp.server.transport_security"), header(scope, b"content-length")
    if declared.isdecimal() and int(declared) > security.DEFAULT_MAX_REQUEST_BODY_SIZE:  # The SDK names no limit.
        return await refuse(413, too_large(security.DEFAULT_MAX_REQUEST_BODY_SIZE), await receive(), receive, send)
    checked_above = security.TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.streamable_http_app(json_response=True, stateless_http=True, transport_security=checked_above)
    manager, site_url = server.session_manager, settings.PUBLIC_URL or f"{scope['scheme']}://{header(scope, b'host')}"
    async with manager.run():
        return await manager.handle_request(scope | {"user": user, "site_url": site_url}, receive, send)


@functools.cache
def _strict_server() -> Any:
    """Return the MCP server, patched to reject the unknown arguments that the SDK would ignore."""
    # Slow to import, and few sites use them.
    from mcp.server.mcpserver.exceptions import ToolError

    from chat.api.mcp_tools import server

    list_tools, call_tool = server.list_tools, server.call_tool

    async def list_strict_tools() -> Any:
        tools = await list_tools()
        for tool in tools:
            forbid_unknown_fields(tool.input_schema, tool.input_schema)
        return tools

    async def call_strictly(name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await list_strict_tools():
            if tool.name == name and (errors := errors_in_json(arguments, tool.input_schema, tool.input_schema)):
                raise ToolError(error_message(errors))
        return await call_tool(shorten(name, MAX_NAME_LENGTH), arguments, context)  # An unknown name is repeated.

    vars(server).update(list_tools=list_strict_tools, call_tool=call_strictly)
    return server
