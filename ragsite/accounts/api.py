import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext, gettext_lazy
from ninja import Query, Router
from ninja.security import HttpBearer
from pydantic import BaseModel, Field

from ragsite.accounts import access, actions, audit, limits
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import Role, User
from ragsite.errors import NotFound, UserError
from ragsite.paging import Page, Paging
from ragsite.text import clean_line

NEEDS_TOKEN = gettext_lazy("The request needs a valid token, sent as `Authorization: Bearer TOKEN`.")

router = Router(tags=["People and audit"])


class TokenRefused(UserError):
    status = 401
    headers = {"WWW-Authenticate": "Bearer"}


def admit_token(secret: str) -> User:
    """Return the token's user and count the request, for REST, the OpenAI API and MCP."""
    user = actions.user_for_token(secret)
    if user is None:
        token = actions.find_token(secret)
        raise TokenRefused((token and actions.token_error(token)) or str(NEEDS_TOKEN))
    if not user.is_admin:
        limits.count_request(user)
    return user


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User:
        request.user = user = admit_token(token)
        return user


class RightsIn(BaseModel, extra="forbid"):
    role: Role | None = None
    groups: list[str] | None = None
    is_active: bool | None = None


class UserIn(BaseModel, extra="forbid"):
    username: str
    role: Role | None = None
    groups: list[str] = []


class UserOut(BaseModel):
    username: str
    name: str
    email: str
    role: str
    groups: list[str]
    is_active: bool

    @classmethod
    def of(cls, user: User) -> "UserOut":
        groups = sorted(group.name for group in user.groups.all())
        return cls(
            username=user.username,
            name=user.get_full_name(),
            email=user.email,
            role=user.role,
            groups=groups,
            is_active=user.is_active,
        )


class TokenOut(BaseModel, from_attributes=True):
    id: int
    name: str
    created_at: datetime.datetime
    expires_at: datetime.datetime | None
    last_used_on: datetime.date | None


class AuditQuery(Paging):
    q: str = Field("", description="Words in the subject or the details, an address, or a request's id.")
    actor: str = ""
    action: audit.Action | None = None
    since: datetime.date | None = None
    until: datetime.date | None = None


class EventOut(BaseModel, from_attributes=True):
    id: int
    at: datetime.datetime
    actor: str
    action: str
    subject: str
    details: dict[str, Any]
    address: str | None
    request_id: str


@router.get("/me", response=UserOut)
def get_me(request: HttpRequest) -> UserOut:
    return UserOut.of(signed_in_user(request))


@router.get("/tokens", response=Page[TokenOut])
def list_tokens(request: HttpRequest, paging: Query[Paging]) -> Page[TokenOut]:
    """List your own tokens. The API cannot create one, or a token could outlast its own expiry."""
    return paging.page_of(signed_in_user(request).tokens.order_by("-pk"), TokenOut.model_validate)


@router.delete("/tokens/{token_id}", response={204: None})
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    actions.revoke_token(signed_in_user(request), token_id)
    return HttpResponse(status=204)


@router.get("/users", response=Page[UserOut])
def list_users(request: HttpRequest, paging: Query[Paging]) -> Page[UserOut]:
    return paging.page_of(access.managed_users(signed_in_user(request)).prefetch_related("groups"), UserOut.of)


@router.post("/users", response=UserOut)
def add_user(request: HttpRequest, body: UserIn) -> UserOut:
    """Create or update a user. Groups are added, and missing ones are created."""
    return UserOut.of(actions.save_user(signed_in_user(request), body.username, body.role, body.groups)[0])


@router.patch("/users/{username}", response=UserOut)
def change_user(request: HttpRequest, username: str, body: RightsIn) -> UserOut:
    """Change a user's rights. An omitted field is unchanged, and `groups` replaces the current groups."""
    admin = signed_in_user(request)
    if (user := access.managed_users(admin).filter(username=clean_line(username)).first()) is None:
        raise NotFound(gettext("There is no such user."))
    actions.change_rights(admin, user, body.role, body.groups, body.is_active)
    return UserOut.of(user)


@router.get("/audit", response=Page[EventOut])
def list_audit_events(request: HttpRequest, query: Query[AuditQuery]) -> Page[EventOut]:
    events = audit.search_events(signed_in_user(request), query.q, query.actor, query.action, query.since, query.until)
    return query.page_of(events, EventOut.model_validate)
