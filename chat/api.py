from django.conf import settings
from django.http import HttpRequest
from ninja import Router

from chat.answering.asking import ask_and_wait
from chat.models import Conversation
from chat.presentation import show_answer
from chat.schemas import AnswerOut, AskIn
from ragsite.accounts.identity import signed_in_user

router = Router(tags=["Answers"])


@router.post("/ask", response=AnswerOut)
def ask(request: HttpRequest, body: AskIn) -> AnswerOut:
    user = signed_in_user(request)
    answer = ask_and_wait(user, body.question, Conversation.Channel.API, body.messages(), body.scope())
    site_url = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    return AnswerOut.of(show_answer(user, answer.pk), site_url)
