from django.urls import path

from chat import consumers, views

urlpatterns = [
    path("", views.conversation, name="home"),
    path("ask", views.ask, name="ask"),
    path("conversations/<uuid:conversation_id>", views.conversation, name="conversation"),
    path("answers/<uuid:answer_id>/stop", views.stop, name="stop"),
    path("answers/<uuid:answer_id>/citations/<int:number>", views.citation, name="citation"),
    path(
        "answers/<uuid:answer_id>/citations/<int:number>/original",
        views.cited_original,
        name="citation-original",
    ),
]

websocket_urlpatterns = [path("ws/answers/<uuid:answer_id>", consumers.AnswerConsumer.as_asgi())]
