from django.contrib import admin
from django.urls import include, path
from django.views.i18n import JavaScriptCatalog

from ragsite.admin.search.views import search_page
from ragsite.web import metrics, views
from ragsite.web.api import api, openai_api

urlpatterns = [
    path("healthz", views.alive),
    path("readyz", views.ready),
    path("metrics", metrics.scrape),
    path("strings.js", JavaScriptCatalog.as_view(packages=["chat"]), name="strings"),
    path("api/", api.urls),
    path("v1/", openai_api.urls),
    path("search", search_page, name="console-search"),  # Outside the admin site, since reviewers use it too.
    path("admin/", admin.site.urls),
    path("", include("ragsite.accounts.urls")),
    path("", include("knowledge.urls")),
    path("", include("chat.urls")),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
