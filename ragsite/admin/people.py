"""The user and group admins. They are not in `accounts`, because they confirm wider access to documents."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect, AutocompleteSelectMultiple
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import BaseUserCreationForm
from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import date as format_date
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext, gettext_lazy

from knowledge.actions.memberships import changing_rights_of
from knowledge.admin.widening import ConfirmsWidening, consent_in
from ragsite.accounts import actions, audit, passwords
from ragsite.accounts.admin.audited import AuditedAdmin
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.claims import ENTRA_PREFIX
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.linking import link_accounts, linking_error
from ragsite.accounts.matching import lock_accounts
from ragsite.accounts.models import ApiToken, User, as_directory_id
from ragsite.forms import EditedFieldsAdmin, EditedFieldsForm
from ragsite.request_context import site_url_of

admin.site.unregister(Group)

# Sources' permissions match a user by their address or their directory id.
GRANTING_FIELDS = {"role", "groups", "email", "confirms_email", "directory_id", "other_account"}


class TokensField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, token: Any) -> str:
        used = gettext("last used {date}") if token.last_used_on else gettext("not used")
        described = gettext("{token}: made {date}, {used}.").format(
            token=token,
            date=format_date(timezone.localdate(token.created_at)),
            used=used.format(date=format_date(token.last_used_on)),
        )
        return f"{described} {actions.token_error(token)}".strip()


class DirectoryIdField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        options["widget"] = forms.TextInput({"class": "vTextField"})
        super().__init__(**options)

    def clean(self, value: Any) -> str:
        if (text := super().clean(value)) and not as_directory_id(text):
            raise forms.ValidationError(gettext("Give an object id, such as 6f1c2a9e-41b7-4d0a-9c55-0e8d7b3a12f4."))
        return text.lower()


class UserForm(EditedFieldsForm):
    """A user's change form, without the password hash that Django's shows."""

    actor: User

    confirms_email = forms.BooleanField(
        required=False,
        label=gettext_lazy("The email address is theirs"),
        help_text=gettext_lazy("The provider has not vouched for it, so permissions from sources do not match it."),
    )
    other_account = forms.ModelChoiceField(
        User.objects.all(),
        required=False,
        label=gettext_lazy("Second account"),
        help_text=gettext_lazy(
            "Its sign-in and groups move to this account, which then has no password. "
            "It is deactivated, and keeps its own conversations."
        ),
        widget=AutocompleteSelect(ApiToken._meta.get_field("user"), admin.site),
    )
    tokens_to_revoke = TokensField(
        ApiToken.objects.none(), required=False, label=gettext_lazy("Revoke"), widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["tokens_to_revoke"]
        field.queryset = self.instance.tokens.order_by("-pk")

    def clean_other_account(self) -> User | None:
        other = self.cleaned_data["other_account"]
        if other and (error := linking_error(self.actor, self.instance, other)):
            raise forms.ValidationError(error)
        return other

    def save(self, commit: bool = True) -> Any:
        if {"email", "confirms_email"} & set(self.changed_data):
            self.instance.has_verified_email, self.instance.has_provided_email = True, False
        return super().save(commit)


class NewUserForm(BaseUserCreationForm):
    """A new user's form, in which an empty password means an invitation."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].required = self.fields["password2"].required = False
        self.fields["password1"].help_text = gettext("Leave this empty to get a link for them to choose their own.")

    def clean_username(self) -> str:
        lock_accounts()  # Until the name is stored.
        return self.cleaned_data["username"]

    def clean_password2(self) -> str:
        if self.cleaned_data.get("password1", "") != self.cleaned_data["password2"]:
            raise forms.ValidationError(gettext("The two passwords differ."))
        return self.cleaned_data["password2"]

    def save(self, commit: bool = True) -> Any:
        self.cleaned_data["password1"] = self.cleaned_data["password1"] or None
        return super().save(commit)


@admin.register(User)
class PersonAdmin(ConfirmsWidening, EditedFieldsAdmin, AuditedAdmin, UserAdmin):
    audit_action = audit.Action.PERSON_CHANGED
    form = UserForm
    add_form = NewUserForm
    add_form_template = None
    actions = ["make_links"]
    list_display = ["username", "name", "role", "group_names", "is_active", "last_login"]
    list_filter = ["role", "groups", "is_active"]
    show_facets = admin.ShowFacets.NEVER
    filter_horizontal = ()
    autocomplete_fields = ["groups"]
    fieldsets = [
        (None, {"fields": ["username", "first_name", "last_name", "email", "password_state"]}),
        (gettext_lazy("Access"), {"fields": ["role", "groups", "is_active"]}),
    ]
    add_fieldsets = [
        (None, {"fields": ["username", "first_name", "last_name", "email", "password1", "password2"]}),
        (gettext_lazy("Access"), {"fields": ["role", "groups"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups")

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change=change, **kwargs)  # A new class for each request.
        form.actor = signed_in_user(request)
        return form

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        own = {"form_class": DirectoryIdField} if db_field.name == "directory_id" else {}
        return super().formfield_for_dbfield(db_field, request, **kwargs | own)

    def lock_row(self, request: HttpRequest, object_id: str) -> None:
        lock_accounts()  # Linking takes this lock, and sign-ins take it before the row's.
        super().lock_row(request, object_id)

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        fieldsets = list(super().get_fieldsets(request, obj))
        shown = {
            "confirms_email": obj and obj.email and not obj.has_verified_email,
            "directory_id": True,
            "provisioned": obj and obj.is_provisioned,
            "is_invited": obj and obj.sso_subject,
            "claims": obj and obj.sso_subject,
            "other_account": obj,
        }
        fieldsets.append((gettext("Company account"), {"fields": [name for name in shown if shown[name]]}))
        if obj and obj.tokens.exists():
            fieldsets.append((gettext("API tokens"), {"fields": ["tokens_to_revoke"]}))
        return fieldsets

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # Nobody can lock out the last admin if nobody can demote themselves.
        own = ["role", "is_active"] if obj == request.user else []
        from_entra = ["directory_id"] if obj and obj.sso_subject.startswith(ENTRA_PREFIX) else []
        return ["password_state", "claims", "provisioned", *own, *from_entra]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # Deactivating keeps the record of who uploaded what.

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Save an existing user's row and groups together, so that one comparison covers both."""
        actor, user = signed_in_user(request), form.instance
        affected = [user] if change and GRANTING_FIELDS & set(form.changed_data) else []
        with changing_rights_of(actor, affected, consent_in(request)):
            if change:
                super().save_model(request, user, form, change)
            super().save_related(request, form, formsets, change)
            if other := form.cleaned_data.get("other_account"):
                link_accounts(actor, user, other)
        for token in form.cleaned_data.get("tokens_to_revoke", ()):
            actions.revoke_token(actor, token.pk)
        if change and "is_active" in form.changed_data:
            actions.after_activation_change(actor, user)
        elif "is_invited" in form.changed_data and not user.is_invited:
            actions.require_sign_in(user)

    @transaction.atomic
    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> HttpResponse:
        if request.method == "POST":  # It saves the whole row.
            self.lock_row(request, id)
        return super().user_change_password(request, id, form_url)

    def construct_change_message(self, request: HttpRequest, form: Any, formsets: Any, add: bool = False) -> Any:
        if isinstance(form, self.change_password_form):  # Its view saves by itself, and offers no other hook.
            actions.after_password_change(signed_in_user(request), form.user)
        return super().construct_change_message(request, form, formsets, add)

    def response_add(self, request: HttpRequest, obj: User, post_url_continue: str | None = None) -> HttpResponse:
        if obj.has_usable_password() or not passwords.may_have_password(obj):
            return super().response_add(request, obj, post_url_continue)
        return self.make_links(request, User.objects.filter(pk=obj.pk))

    @admin.action(description=gettext_lazy("Invite, or reset password"))
    def make_links(self, request: HttpRequest, queryset: QuerySet[User]) -> HttpResponse:
        links = dict.fromkeys(queryset, ("", False))
        for user in filter(passwords.may_have_password, queryset):
            path = passwords.issue_password_link(signed_in_user(request), user)
            links[user] = (site_url_of(request) + path, passwords.queue_mail(user))
        context = {"title": gettext("Password links"), "links": [(user, *link) for user, link in links.items()]}
        return render_page(request, "admin/accounts/links.html", context)

    @admin.display(description=gettext_lazy("password"))
    def password_state(self, user: User) -> str:
        url = reverse("admin:auth_user_password_change", args=[user.pk])
        label = gettext("Change password") if user.has_usable_password() else gettext("Set password")
        link = format_html('<a href="{}">{}</a>', url, label)
        if failure := user.mail_failures.filter(kind=passwords.MAIL_KIND).first():
            reason = gettext("Their link could not be mailed ({reason}).").format(reason=failure.error)
            return format_html('{}<span class="reason">{}</span>', link, reason)
        return link

    @admin.display(description=gettext_lazy("at the last sign-in"))
    def claims(self, user: User) -> str:
        sent = user.provided_claims
        if not sent:
            return gettext("Not recorded.")
        lines = [
            gettext("Claims: {names}").format(names=", ".join(sent["claims"])),
            gettext("Groups: {names}").format(names=", ".join(sent["groups"]) or gettext("none")),
            gettext("Verified domain: {name}").format(name=sent["domain"] or gettext("none")),
        ]
        return "\n".join(lines)

    @admin.display(description=gettext_lazy("SCIM"))
    def provisioned(self, user: User) -> str:
        message = gettext("Your directory manages this account as {name}, and may overwrite changes made here.")
        return message.format(name=user.scim.user_name)

    @admin.display(description=gettext_lazy("name"), ordering="last_name")
    def name(self, user: User) -> str:
        return f"{user.first_name} {user.last_name}"

    @admin.display(description=gettext_lazy("groups"))
    def group_names(self, user: User) -> str:
        return ", ".join(group.name for group in user.groups.all())


class GroupForm(EditedFieldsForm):
    members = forms.ModelMultipleChoiceField(
        User.objects.all(),
        required=False,
        label=gettext_lazy("Members"),
        # The widget wants a relation to what it offers, and any will do.
        widget=AutocompleteSelectMultiple(ApiToken._meta.get_field("user"), admin.site),
    )

    def present_values(self) -> dict[str, Any]:
        return {"members": list(self.instance.members.all())}


@admin.register(Group)
class GroupAdmin(ConfirmsWidening, EditedFieldsAdmin, AuditedAdmin):
    audit_action = audit.Action.PERMISSIONS_CHANGED
    form = GroupForm
    fields = ["name", "members"]
    list_display = ["name", "people"]
    when_empty = gettext_lazy("Put people in a group, and grant it the collections that they may read.")
    search_fields = ["name"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return super().get_queryset(request).annotate(member_count=Count("members"))

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        members = form.cleaned_data["members"]
        joining = set(members) - set(form.instance.members.all()) if change else ()
        with changing_rights_of(signed_in_user(request), list(joining), consent_in(request)):
            super().save_related(request, form, formsets, change)
            if "members" in form.changed_data:
                form.instance.members.set(members)

    def deletion_details(self, obj: Any) -> dict[str, Any]:
        return audit.differences("members", obj.members.all(), ())

    @admin.display(description=gettext_lazy("members"), ordering="member_count")
    def people(self, group: Any) -> int:
        return group.member_count
