from django.urls import path

from knowledge import views

urlpatterns = [
    path("documents/<uuid:document_id>", views.document, name="document"),
    path("documents/<uuid:document_id>/original", views.original, name="document-original"),
]
