"""The two ways to ask: in a conversation and without waiting, or once and for the whole answer."""

from concurrent.futures import Future
from dataclasses import replace

from chat import access
from chat.actions.answers import interrupt_abandoned_answers
from chat.actions.conversations import add_turn, start_conversation
from chat.answering.history import history_of
from chat.answering.inquiry import Inquiry
from chat.answering.runner import start_answer
from chat.models import Answer, Conversation
from knowledge.retrieval.scope import chunks_in
from knowledge.retrieval.search import checked_question
from ragsite.errors import Unavailable
from ragsite.runtime.database import release_connection


def ask_in_conversation(inquiry: Inquiry, conversation: Conversation | None = None) -> Answer:
    inquiry = _checked(inquiry)
    interrupt_abandoned_answers()
    conversation = conversation or start_conversation(inquiry.reader, Conversation.Channel.WEB, inquiry.question)
    answer, _ = _begin(replace(inquiry, history=history_of(conversation, inquiry.reader)), conversation)
    return answer


def ask_and_wait(inquiry: Inquiry, channel: str) -> Answer:
    inquiry = _checked(inquiry)
    answer, work = _begin(inquiry, start_conversation(inquiry.reader, channel, inquiry.question))
    release_connection()
    work.result()
    finished = access.visible_answers(inquiry.reader).filter(pk=answer.pk).first()
    if finished is None:
        raise Unavailable("Your access to a source changed while the answer was being written; ask again.")
    if finished.status != Answer.Status.DONE:
        raise Unavailable(finished.notice or "The answer was interrupted; ask again.")
    return finished


def _checked(inquiry: Inquiry) -> Inquiry:
    chunks_in(inquiry.scope, inquiry.reader)  # Refuses an unknown collection before anything is stored.
    return replace(inquiry, question=checked_question(inquiry.question))


def _begin(inquiry: Inquiry, conversation: Conversation) -> tuple[Answer, Future[None]]:
    answer = add_turn(conversation, inquiry.question, inquiry.scope)
    return answer, start_answer(answer.pk, inquiry)
