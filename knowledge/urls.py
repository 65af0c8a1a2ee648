from django.urls import path

from knowledge.views import documents

urlpatterns = [
    path("documents/choices", documents.document_choices, name="document-choices"),
    path("documents/<uuid:document_id>", documents.document, name="document"),
    path("documents/<uuid:document_id>/original", documents.original, name="document-original"),
    path("documents/<uuid:document_id>/pictures/<int:picture_id>", documents.picture, name="document-picture"),
]
