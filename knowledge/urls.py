from django.urls import path

from knowledge import views

urlpatterns = [
    path("documents/choices", views.document_choices, name="document-choices"),
    path("documents/<uuid:document_id>", views.document, name="document"),
    path("documents/<uuid:document_id>/original", views.original, name="document-original"),
]
