from importlib import import_module

from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig


class ConsoleConfig(AppConfig):
    name = "ragsite.console"


class ConsoleAdminConfig(AdminConfig):
    default_site = "ragsite.console.site.ConsoleSite"

    def ready(self) -> None:
        super().ready()
        import_module("ragsite.console.people")  # It replaces two admins, so it comes after all the others.
