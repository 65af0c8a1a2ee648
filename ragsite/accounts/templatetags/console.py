"""Gives the console's sidebar to any template, since the review pages are not views of the admin site."""

from typing import Any, cast

from django import template
from django.contrib import admin
from django.http import HttpRequest

register = template.Library()


@register.simple_tag
def console_sidebar(request: HttpRequest) -> dict[str, Any]:
    return cast(Any, admin.site).sidebar_context(request)
