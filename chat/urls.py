from django.urls import path

from chat.reviewing import views as reviewing
from chat.streaming import consumers
from chat.views import answers, attachments, conversations, grids, library, referrals

urlpatterns = [
    path("", answers.conversation, name="home"),
    path("ask", answers.ask, name="ask"),
    path("conversations/<uuid:conversation_id>", answers.conversation, name="conversation"),
    path("conversations/<uuid:conversation_id>/delete", conversations.delete, name="delete-conversation"),
    path("conversations/delete", conversations.delete, name="delete-conversations"),
    path("conversations/export", conversations.export, name="export-conversations"),
    path("conversations/list", conversations.listed, name="conversations"),
    path("conversations/<uuid:conversation_id>/change", conversations.change, name="change-conversation"),
    path("conversations/<uuid:conversation_id>/share", conversations.share, name="share-conversation"),
    path("conversations/<uuid:conversation_id>/markdown", conversations.markdown, name="conversation-markdown"),
    path("shared/<uuid:key>", conversations.shared, name="shared"),
    path("attachments", attachments.attach, name="attach"),
    path("attachments/<uuid:document_id>/remove", attachments.remove, name="remove-attachment"),
    path("grids", grids.listed, name="grids"),
    path("grids/templates/<int:template_id>/delete", grids.delete_template, name="delete-grid-template"),
    path("grids/<uuid:grid_id>", grids.grid, name="grid"),
    path("grids/<uuid:grid_id>/change", grids.change, name="change-grid"),
    path("grids/<uuid:grid_id>/export", grids.export, name="export-grid"),
    path("grids/<uuid:grid_id>/cells/<int:cell_id>", grids.change_cell, name="change-cell"),
    path("grids/<uuid:grid_id>/cells/<int:cell_id>/<int:number>", grids.clause, name="cell-clause"),
    path("library", library.library, name="library"),
    path("answers/<uuid:answer_id>/text", answers.answer_text, name="answer-text"),
    path("notices", answers.notices, name="notices"),
    path("review", reviewing.queue, name="review-queue"),
    path("review/insights", reviewing.insights, name="insights"),
    path("review/verified", reviewing.verified_answers, name="verified-answers"),
    path("review/<uuid:answer_id>", reviewing.workbench, name="review"),
    path("review/<uuid:answer_id>/assign", reviewing.assign, name="review-assign"),
    path("review/<uuid:answer_id>/passages", reviewing.passages, name="review-passages"),
    path("review/verdicts/<int:verdict_id>/case", reviewing.make_case, name="verdict-case"),
    path("review/verdicts/<int:verdict_id>/publish", reviewing.publish, name="verdict-publish"),
    path("answers/<uuid:answer_id>/feedback", answers.feedback, name="feedback"),
    path("answers/<uuid:answer_id>/refer", referrals.refer, name="refer"),
    path("answers/<uuid:answer_id>/receipt", answers.receipt, name="receipt"),
    path("answers/<uuid:answer_id>/stop", answers.stop, name="stop"),
    path("answers/<uuid:answer_id>/citations/<int:number>", answers.citation, name="citation"),
    path(
        "answers/<uuid:answer_id>/citations/<int:number>/original",
        answers.cited_original,
        name="citation-original",
    ),
]

websocket_urlpatterns = [path("ws/answers/<uuid:answer_id>", consumers.AnswerConsumer.as_asgi())]
