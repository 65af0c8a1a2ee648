from django.contrib.auth.models import Group
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from ninja import Query, Router
from pydantic import BaseModel, Field

from knowledge.actions import groups
from knowledge.api.widening import Agreement
from ragsite.accounts.access import managed_users, require_admin
from ragsite.accounts.api import UserOut
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.accounts.models import User
from ragsite.errors import NotFound, UserError
from ragsite.paging import Page, Paging
from ragsite.schemas import Line

router = Router(tags=["Groups"])


class GroupQuery(Paging):
    q: Line = Field("", description="Part of the name.")


class GroupIn(BaseModel):
    name: Line
    members: list[Line] = Field([], description="Usernames.")


class GroupChangeIn(BaseModel):
    name: Line | None = None
    add_members: list[Line] = []
    remove_members: list[Line] = []


class GroupOut(BaseModel, from_attributes=True):
    id: int
    name: str
    member_count: int


@router.get("/groups", response=Page[GroupOut])
def list_groups(request: HttpRequest, query: Query[GroupQuery]) -> Page[GroupOut]:
    listed = _groups(signed_in_user(request)).filter(name__icontains=query.q)
    return query.page_of(listed.order_by("name"), GroupOut.model_validate)


@router.post("/groups", response=GroupOut)
def add_group(request: HttpRequest, body: GroupIn) -> Group:
    admin, group = signed_in_user(request), Group()
    groups.save_group(admin, group, body.name, _users(admin, body.members))
    return _group(admin, group.pk)


@router.get("/groups/{group_id}", response=GroupOut)
def get_group(request: HttpRequest, group_id: int) -> Group:
    return _group(signed_in_user(request), group_id)


@router.get("/groups/{group_id}/members", response=Page[UserOut])
def list_members(request: HttpRequest, group_id: int, paging: Query[Paging]) -> Page[UserOut]:
    members = _group(signed_in_user(request), group_id).members.order_by("username")
    return paging.page_of(members.prefetch_related("groups"), UserOut.of)


@router.patch("/groups/{group_id}", response=GroupOut)
def change_group(request: HttpRequest, group_id: int, body: GroupChangeIn, agreement: Query[Agreement]) -> Group:
    admin = signed_in_user(request)
    group, joining, leaving = (
        _group(admin, group_id),
        _users(admin, body.add_members),
        _users(admin, body.remove_members),
    )
    if both := joining & leaving:
        raise UserError(gettext("{name} is both added and removed.").format(name=min(map(str, both))))
    groups.save_group(
        admin, group, group.name if body.name is None else body.name, joining, leaving, agreement.consent()
    )
    return _group(admin, group_id)


@router.delete("/groups/{group_id}", response={204: None})
def delete_group(request: HttpRequest, group_id: int) -> None:
    """Delete a group. Its members lose what it granted them."""
    admin = signed_in_user(request)
    groups.delete_group(admin, _group(admin, group_id))


def _groups(reader: Reader) -> QuerySet[Group]:
    require_admin(reader)
    return Group.objects.annotate(member_count=Count("members"))


def _group(reader: Reader, group_id: int) -> Group:
    if (group := _groups(reader).filter(pk=group_id).first()) is None:
        raise NotFound(gettext("There is no such group."))
    return group


def _users(reader: Reader, usernames: list[str]) -> set[User]:
    """Return these users, deactivated ones too."""
    names = set(map(User.normalize_username, usernames))
    users = set(managed_users(reader).filter(username__in=names))
    if missing := names - {user.username for user in users}:
        raise NotFound(gettext("There is no user named “{name}”.").format(name=min(missing)))
    return users
