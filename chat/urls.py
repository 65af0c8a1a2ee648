from django.urls import path

from chat import consumers, library, managing, views
from chat.reviewing import views as reviewing

urlpatterns = [
    path("", views.conversation, name="home"),
    path("ask", views.ask, name="ask"),
    path("conversations/<uuid:conversation_id>", views.conversation, name="conversation"),
    path("conversations/<uuid:conversation_id>/delete", managing.delete, name="delete-conversation"),
    path("conversations/delete", managing.delete, name="delete-conversations"),
    path("conversations/export", managing.export, name="export-conversations"),
    path("conversations/list", managing.listed, name="conversations"),
    path("conversations/<uuid:conversation_id>/change", managing.change, name="change-conversation"),
    path("conversations/<uuid:conversation_id>/share", managing.share, name="share-conversation"),
    path("conversations/<uuid:conversation_id>/markdown", managing.markdown, name="conversation-markdown"),
    path("shared/<uuid:key>", managing.shared, name="shared"),
    path("library", library.library, name="library"),
    path("answers/<uuid:answer_id>/markdown", views.answer_markdown, name="answer-markdown"),
    path("notices", views.notices, name="notices"),
    path("review", reviewing.queue, name="review-queue"),
    path("review/insights", reviewing.insights, name="insights"),
    path("review/verified", reviewing.verified_answers, name="verified-answers"),
    path("review/<uuid:answer_id>", reviewing.workbench, name="review"),
    path("review/<uuid:answer_id>/assign", reviewing.assign, name="review-assign"),
    path("review/<uuid:answer_id>/passages", reviewing.passages, name="review-passages"),
    path("review/verdicts/<int:verdict_id>/case", reviewing.make_case, name="verdict-case"),
    path("review/verdicts/<int:verdict_id>/publish", reviewing.publish, name="verdict-publish"),
    path("answers/<uuid:answer_id>/feedback", views.feedback, name="feedback"),
    path("answers/<uuid:answer_id>/receipt", views.receipt, name="receipt"),
    path("answers/<uuid:answer_id>/stop", views.stop, name="stop"),
    path("answers/<uuid:answer_id>/citations/<int:number>", views.citation, name="citation"),
    path(
        "answers/<uuid:answer_id>/citations/<int:number>/original",
        views.cited_original,
        name="citation-original",
    ),
]

websocket_urlpatterns = [path("ws/answers/<uuid:answer_id>", consumers.AnswerConsumer.as_asgi())]
