from django.conf import settings
from django.http import HttpRequest
from ninja import Router

from chat.answering.asking import ask_and_wait
from chat.answering.finding import find
from chat.answering.inquiry import Inquiry
from chat.models import Conversation
from chat.presentation import show_answer
from chat.schemas import AnswerOut, AskIn
from knowledge.retrieval.search import checked_question
from knowledge.schemas import SearchIn, SearchOut
from ragsite.accounts.identity import signed_in_user

router = Router(tags=["Search and answers"])


@router.post("/search", response=SearchOut)
def search_passages(request: HttpRequest, body: SearchIn) -> SearchOut:
    inquiry = Inquiry(signed_in_user(request), checked_question(body.query), body.messages(), body.scope(), body.deep)
    return SearchOut.of(find(inquiry, body.k).passages)


@router.post("/ask", response=AnswerOut)
def ask(request: HttpRequest, body: AskIn) -> AnswerOut:
    user = signed_in_user(request)
    inquiry = Inquiry(user, body.question, body.messages(), body.scope(), body.deep)
    answer = ask_and_wait(inquiry, Conversation.Channel.API)
    site_url = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    return AnswerOut.of(show_answer(user, answer.pk), site_url)
