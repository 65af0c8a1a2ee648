"""ASGI middleware for the checks that must run before Django sees a connection."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from django.utils.translation import gettext

from ragsite.errors import DiskFull, is_disk_full

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

FORM_OVERHEAD = 2**20


def same_origin_only(application: Application) -> Application:
    """Deny websockets from other origins, or to no route. Channels' own check admits every port of ALLOWED_HOSTS."""

    async def guard(scope: Message, receive: Receive, send: Send) -> None:
        try:
            if is_own_origin(scope):
                return await application(scope, receive, send)
        except ValueError as error:
            if "No route found" not in str(error):
                raise
        return await WebsocketDenier()(scope, receive, send)

    return guard


def is_own_host(scope: Message) -> bool:
    return validate_host(split_domain_port(header(scope, b"host"))[0], settings.ALLOWED_HOSTS)


def is_own_origin(scope: Message) -> bool:
    origin, host = header(scope, b"origin"), header(scope, b"host")
    is_same = origin in {f"http://{host}", f"https://{host}"} and is_own_host(scope)
    return is_same or origin in settings.CSRF_TRUSTED_ORIGINS


def limit_body_size(application: Any) -> Application:
    """Reject an oversized body with 413. Django would write it all to disk before authenticating the sender."""

    async def guard(scope: Message, receive: Receive, send: Send) -> None:
        limit = settings.MAX_FILE_BYTES + FORM_OVERHEAD
        declared, received, message = header(scope, b"content-length"), 0, Message()

        async def receive_within_limit() -> Message:
            nonlocal received, message
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit and not (declared.isdecimal() and int(declared) > limit):
                return message
            detail = gettext("The file is larger than the limit of {megabytes} MB; split it into parts.")
            detail = detail.format(megabytes=settings.MAX_FILE_BYTES >> 20)
            if "json" in header(scope, b"content-type"):
                detail = too_large(min(settings.DATA_UPLOAD_MAX_MEMORY_SIZE, limit))
            await refuse(413, detail, message, receive, send)
            return {"type": "http.disconnect"}

        try:
            await application(scope, receive_within_limit, send)
        except OSError as error:
            if not is_disk_full(error):
                raise
            await refuse(DiskFull.status, str(DiskFull()), message, receive, send)

    return guard


def too_large(limit: int) -> str:
    message = gettext("The request is larger than the limit of {megabytes:g} MB, which applies to all but files.")
    return message.format(megabytes=limit / 2**20)


async def refuse(status: int, detail: str, message: Message, receive: Receive, send: Send) -> None:
    await send_json(send, status, detail, more_body=True)
    # Many clients read no reply until they have sent everything, and would see only a broken pipe.
    while message.get("more_body"):
        message = await receive()
    await send({"type": "http.response.body"})


async def send_json(
    send: Send, status: int, detail: str, headers: dict[str, str] | None = None, more_body: bool = False
) -> None:
    body = json.dumps({"detail": detail}).encode()
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **(headers or {})}
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body, "more_body": more_body})


def header(scope: Message, name: bytes) -> str:
    return next((value.decode("latin-1") for key, value in scope["headers"] if key == name), "")
