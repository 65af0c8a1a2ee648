"""The page for the company's name and logo."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext, gettext_lazy

from ragsite.accounts.admin.base import render_page
from ragsite.accounts.company import change_company, logo_as_png
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import Company
from ragsite.errors import UserError
from ragsite.forms import EditedFields


class CompanyForm(EditedFields, forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=60,
        required=False,
        help_text=gettext_lazy("Shown in place of “Ragsite”."),
    )
    logo = forms.FileField(
        label=gettext_lazy("Logo"),
        required=False,
        help_text=gettext_lazy("PNG, JPEG, WebP or GIF. Shown on light and dark backgrounds, and on the sign-in page."),
        widget=forms.FileInput({"accept": "image/png,image/jpeg,image/webp,image/gif"}),
    )
    removes_logo = forms.BooleanField(label=gettext_lazy("Remove the logo"), required=False)

    def clean_logo(self) -> bytes | None:
        try:
            return logo_as_png(file) if (file := self.cleaned_data["logo"]) else None
        except UserError as error:
            raise forms.ValidationError(str(error)) from error


@transaction.atomic
def company_page(request: HttpRequest) -> HttpResponse:
    company = Company.objects.select_for_update().filter(pk=1).first() or Company(pk=1)
    sent = request.POST if request.method == "POST" else None
    form = CompanyForm(sent, request.FILES or None, initial={"name": company.name}, label_suffix="")
    if not company.logo:
        del form.fields["removes_logo"]
    if form.is_valid():
        data = form.cleaned_data
        logo = data["logo"] or (b"" if data.get("removes_logo") else None)
        change_company(signed_in_user(request), data["name"], logo)
        messages.success(request, gettext("Saved."))
        return redirect(request.path)
    return render_page(request, "admin/company.html", {"title": gettext("Company"), "form": form})
