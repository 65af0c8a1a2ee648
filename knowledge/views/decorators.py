from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest
from django.views.decorators.cache import never_cache

from ragsite.accounts.identity import signed_in_user


def for_signed_in(view: Callable[..., Any]) -> Callable[..., Any]:
    """Require a sign-in, pass the view its user, and keep the response out of caches, since it depends on rights."""

    @wraps(view)
    def with_user(request: HttpRequest, **arguments: Any) -> Any:
        return view(request, signed_in_user(request), **arguments)

    return login_required(never_cache(with_user))
