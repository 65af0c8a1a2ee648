"""On whose behalf something is done. There is no default: every caller names a reader."""

from enum import Enum
from typing import Final, Literal, TypeAlias, cast

from django.http import HttpRequest

from ragsite.accounts.models import User


class Operator(Enum):
    """Whoever runs commands on the server, and so could read the database anyway."""

    OPERATOR = "operator"


OPERATOR: Final = Operator.OPERATOR
Reader: TypeAlias = User | Literal[Operator.OPERATOR]


def user_of(reader: Reader) -> User | None:
    return None if reader is OPERATOR else reader


def signed_in_user(request: HttpRequest) -> User:
    """Return the request's user, in a view behind a sign-in or token check."""
    return cast(User, request.user)
