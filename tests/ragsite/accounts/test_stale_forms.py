"""A page that was drawn before someone else's change must not undo that change."""

import datetime

from django import forms
from django.contrib.auth.models import Group
from django.contrib.postgres.forms import SimpleArrayField

from knowledge.models import ModelServer
from ragsite.accounts.actions import change_rights
from ragsite.accounts.models import Company
from ragsite.forms import SHOWN, EditedFields
from tests.support.clients import Visitor, fields_in


def page_of(user):
    return f"/admin/accounts/user/{user.pk}/change/"


def test_an_old_tab_brings_back_no_group_role_or_account(site, people):
    admin, hana = Visitor(site, people.admin), people.hana
    change_rights(people.admin, hana, "reviewer", None, None)
    old_tab = admin.open_form(page_of(hana))
    change_rights(people.admin, hana, "employee", [], False)

    for _ in range(2):  # A double click is no conflict.
        assert admin.save(page_of(hana), old_tab, first_name="Hana").status_code == 302
    hana.refresh_from_db()
    assert (hana.first_name, hana.role, hana.is_active, hana.groups.count()) == ("Hana", "employee", False, 0)


def test_a_conflict_names_the_present_value_and_can_be_overruled(site, people):
    admin, hr = Visitor(site, people.admin), Group.objects.get()
    page = f"/admin/auth/group/{hr.pk}/change/"
    old_tab = admin.open_form(page)
    assert admin.edit(page, name="People", members=[people.rae.pk]).status_code == 302

    conflict = admin.save(page, old_tab, members=[people.hana.pk, people.eli.pk])
    assert "At present this is: rae. Saving again adds eli, hana. Saving again removes rae." in conflict.text
    assert list(hr.members.all()) == [people.rae]

    assert admin.save(page, fields_in(conflict.text)).status_code == 302
    assert list(Group.objects.get(name="People").members.all()) == [people.eli, people.hana]


def test_a_form_without_its_own_hidden_field_saves_nothing(site, people):
    admin = Visitor(site, people.admin)
    shown = admin.open_form(page_of(people.eli))
    for hidden in (None, "damaged", admin.open_form(page_of(people.rae))[SHOWN]):
        reply = admin.save(page_of(people.eli), shown, role="admin", **{SHOWN: hidden})
        assert "out of date" in reply.text and "At present this is: Employee." in reply.text
    people.eli.refresh_from_db()
    assert people.eli.role == "employee"


def test_an_old_tab_keeps_the_companys_name_and_gives_no_key_to_another_server(site, people):
    admin, writer = Visitor(site, people.admin), "/admin/models/writer/"
    old_tab = admin.open_form("/admin/company/")
    admin.edit("/admin/company/", name="Fern")
    assert (admin.save("/admin/company/", old_tab).status_code, Company.objects.get().name) == (302, "Fern")

    admin.edit(writer, url=f"{site}/first", model="big")
    old_tab = admin.open_form(writer)
    admin.edit(writer, url=f"{site}/second")
    assert f"At present this is: {site}/second." in admin.save(writer, old_tab, key="sk-first").text
    assert admin.save(writer, old_tab, instructions="Be warm.").status_code == 302
    stored = ModelServer.objects.get()
    assert (stored.url, stored.encrypted_key, stored.instructions) == (f"{site}/second", "", "Be warm.")


class Sample(EditedFields, forms.Form):
    conflict_groups = [("restricted", "readers")]
    restricted = forms.BooleanField(required=False)
    readers = forms.MultipleChoiceField(choices=[("hr", "HR"), ("it", "IT")], required=False)
    tags = SimpleArrayField(forms.CharField(), required=False)
    day = forms.DateField(required=False)
    notes = forms.CharField(widget=forms.Textarea)


STORED = {"restricted": True, "readers": ["it", "hr"], "tags": ["a", "b"], "day": datetime.date(2026, 1, 2)}
STORED["notes"] = "One\nTwo"
SENT = {"restricted": "on", "readers": ["hr", "it"], "tags": "a, b", "day": "2026-01-02", "notes": "One\r\nTwo"}


def submitted(edits, meanwhile):
    return Sample(SENT | edits | {SHOWN: Sample(initial=STORED)[SHOWN].value()}, initial=STORED | meanwhile)


def test_fields_that_were_not_edited_hold_the_present_values():
    meanwhile = {"restricted": False, "readers": [], "tags": ["c"], "notes": "Three"}
    form = submitted({"day": ""}, meanwhile)
    assert form.is_valid() and form.changed_data == ["day"]
    assert form.cleaned_data == meanwhile | {"day": None}


def test_a_group_of_fields_conflicts_as_one():
    form = submitted({"restricted": ""}, {"readers": ["hr"]})
    assert form.errors["readers"] == ["At present this is: HR."]
    assert submitted({"tags": "c"}, {"readers": ["hr"]}).is_valid()
