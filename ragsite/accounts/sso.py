"""Single sign-on. django-allauth handles OpenID Connect; Ragsite finds the account and starts the session."""

import logging
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.openid_connect import views as openid_connect
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from ragsite.accounts import audit, provisioning
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.sessions import start_session
from ragsite.errors import Forbidden, NotFound, Unavailable, first_line
from ragsite.request_context import is_local_url

logger = logging.getLogger(__name__)

PROVIDER_ID = "sso"


@never_cache
@require_GET
def begin(request: HttpRequest) -> HttpResponse:
    return _call_allauth(openid_connect.login, request)


@never_cache
@require_GET
def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _call_allauth(openid_connect.callback, request)


def _call_allauth(view: Any, request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_URL:
        raise NotFound(gettext("Single sign-on is not set up."))
    try:
        return view(request, PROVIDER_ID)
    except (OSError, KeyError) as error:  # From its discovery document, which allauth does not validate.
        logger.warning("The identity provider could not be used: %s", first_line(error))
        raise Unavailable(gettext("The sign-in provider cannot be reached; try again, or tell your admin.")) from error


class Adapter(DefaultSocialAccountAdapter):
    def list_apps(self, request: HttpRequest, provider: str | None = None, client_id: str | None = None) -> list[Any]:
        options = {"server_url": settings.OIDC_URL, "oauth_pkce_enabled": True}
        app = SocialApp(
            provider="openid_connect",
            provider_id=PROVIDER_ID,
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings=options | {"scope": sorted({"openid", *settings.OIDC_SCOPES})},
        )
        return [app] if settings.OIDC_URL else []

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        token, info = (sociallogin.account.extra_data.get(name) or {} for name in ("id_token", "userinfo"))
        claims = {**token, **info, "iss": token.get("iss")}
        try:
            if not token.get("sub") or claims["sub"] != token["sub"]:
                raise Forbidden(gettext("The provider sent no valid ID token for you; tell your admin."))
            user = provisioning.admit(claims)
        except Forbidden as error:
            name, received = provisioning.name_in(claims), provisioning.summary_of(claims)
            audit.record(OPERATOR, audit.Action.SIGN_IN_REFUSED, name, reason=str(error), **received)
            raise
        start_session(request, user, "single sign-on")
        wanted = sociallogin.state.get("next") or ""
        raise ImmediateHttpResponse(redirect(wanted if is_local_url(wanted) else "home"))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        if exception:
            logger.warning("Single sign-on failed: %s", first_line(exception))
            raise Unavailable(gettext("The provider did not confirm the sign-in; the server's log has the details."))
        raise Forbidden(gettext("The sign-in was cancelled, or took too long; start it again."))
