from django.contrib import admin
from django.urls import include, path

from ragsite.console import views
from ragsite.console.api import api

urlpatterns = [
    path("healthz", views.alive),
    path("readyz", views.ready),
    path("api/", api.urls),
    path("admin/", admin.site.urls),
    path("", include("ragsite.accounts.urls")),
    path("", include("knowledge.urls")),
    path("", include("chat.urls")),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
