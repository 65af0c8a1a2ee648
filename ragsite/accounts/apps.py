from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "ragsite.accounts"
    verbose_name = "Access"
