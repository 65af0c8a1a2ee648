from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin

from ragsite.accounts.admin import audit_log

__all__ = ["audit_log"]

admin.site.unregister([EmailAddress, SocialAccount, SocialApp, SocialToken])  # Ragsite stores nothing in these.
