"""ASGI middleware that gives each request an id, logs it and records its metrics."""

import ipaddress
import logging
import re
import time
import uuid

from ragsite.request_context import RequestContext, current_request
from ragsite.runtime import metrics
from ragsite.web.guards import Application, Message, Receive, Send, header

logger = logging.getLogger("ragsite.requests")

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}


def log_requests(application: Application) -> Application:
    async def middleware(scope: Message, receive: Receive, send: Send) -> None:
        given = header(scope, b"x-request-id")
        request_id = given if re.fullmatch(r"[A-Za-z0-9-]{8,64}", given) else uuid.uuid4().hex
        context = RequestContext(request_id, _address(scope))
        started, status = time.monotonic(), 499  # nginx's status for a client that left first.

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = message | {"headers": [*message["headers"], (b"x-request-id", context.id.encode())]}
            await send(message)

        current_request.set(context)
        try:
            await application(scope, receive, send_with_id)
        finally:
            seconds, route = time.monotonic() - started, context.route or "other"
            method = scope["method"] if scope["method"] in METHODS else "other"
            metrics.REQUESTS.labels(method, route, status).inc()
            metrics.REQUEST_SECONDS.labels(route).observe(seconds)
            facts = {"method": method, "route": route, "status": status, "ms": round(1000 * seconds)}
            logger.info("request", extra={"facts": facts | {"user": context.user_id, "address": context.address}})

    return middleware


def _address(scope: Message) -> str | None:
    try:
        return str(ipaddress.ip_address(scope["client"][0].partition("%")[0]))
    except (ValueError, TypeError, KeyError):  # A Unix socket, or nonsense from a proxy.
        return None
