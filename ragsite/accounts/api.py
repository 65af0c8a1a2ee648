from django.http import HttpRequest
from ninja.security import HttpBearer

from ragsite.accounts.actions import user_for_token
from ragsite.accounts.models import User


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = user_for_token(token)
        if user:
            request.user = user
        return user
