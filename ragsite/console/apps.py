from django.apps import AppConfig
from django.contrib.admin.apps import AdminConfig


class ConsoleConfig(AppConfig):
    name = "ragsite.console"


class ConsoleAdminConfig(AdminConfig):
    default_site = "ragsite.console.site.ConsoleSite"
