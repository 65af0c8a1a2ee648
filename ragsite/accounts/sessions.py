from django.contrib import auth
from django.http import HttpRequest

from ragsite.accounts import audit
from ragsite.accounts.models import User


def start_session(request: HttpRequest, user: User, means: str) -> None:
    if user.must_sign_in:
        user.must_sign_in = False
        user.save(update_fields=["must_sign_in"])
    auth.login(request, user)
    audit.record(user, audit.Action.SIGNED_IN, user, by=means)
