import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ragsite.settings")
django_application = get_asgi_application()

# These import models, which Django must have loaded first.
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from channels.sessions import CookieMiddleware  # noqa: E402

from chat.urls import websocket_urlpatterns  # noqa: E402
from ragsite.web.guards import limit_body_size, same_origin_only  # noqa: E402
from ragsite.web.lifespan import lifespan  # noqa: E402
from ragsite.web.mcp import with_mcp  # noqa: E402
from ragsite.web.request_logging import log_requests  # noqa: E402

application = ProtocolTypeRouter(
    {
        "http": log_requests(with_mcp(limit_body_size(django_application))),
        "websocket": same_origin_only(CookieMiddleware(URLRouter(websocket_urlpatterns))),
        "lifespan": lifespan,
    }
)
