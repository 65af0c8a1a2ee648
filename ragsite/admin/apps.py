from importlib import import_module

from django.contrib.admin.apps import AdminConfig


class ConsoleAdminConfig(AdminConfig):
    default_site = "ragsite.admin.site.ConsoleSite"

    def ready(self) -> None:
        super().ready()
        import_module("ragsite.admin.people")  # After autodiscovery, since it replaces Django's GroupAdmin.
