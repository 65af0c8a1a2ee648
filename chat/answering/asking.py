"""The two ways to ask: in a conversation and without waiting, or once and for the whole answer."""

from collections.abc import Sequence
from concurrent.futures import Future

from chat import access
from chat.actions.answers import interrupt_abandoned_answers
from chat.actions.conversations import add_turn, start_conversation
from chat.answering.history import history_of
from chat.answering.pipeline import Inquiry
from chat.answering.runner import start_answer
from chat.models import Answer, Conversation
from knowledge.retrieval.followups import Message, standalone_query
from knowledge.retrieval.scope import Scope, chunks_in
from knowledge.retrieval.search import checked_question
from ragsite.accounts.identity import Reader
from ragsite.errors import Unavailable
from ragsite.runtime.database import release_connection


def ask_in_conversation(reader: Reader, question: str, conversation: Conversation | None = None) -> Answer:
    question = checked_question(question)
    interrupt_abandoned_answers()
    conversation = conversation or start_conversation(reader, Conversation.Channel.WEB, question)
    answer, _ = _begin(reader, conversation, question, history_of(conversation, reader), Scope())
    return answer


def ask_and_wait(
    reader: Reader, question: str, channel: str, history: Sequence[Message] = (), scope: Scope | None = None
) -> Answer:
    question, scope = checked_question(question), scope or Scope()
    chunks_in(scope, reader)  # Refuses an unknown collection before anything is stored.
    answer, work = _begin(reader, start_conversation(reader, channel, question), question, history, scope)
    release_connection()
    work.result()
    finished = access.visible_answers(reader).filter(pk=answer.pk).first()
    if finished is None:
        raise Unavailable("Your access to a source changed while the answer was being written; ask again.")
    if finished.status != Answer.Status.DONE:
        raise Unavailable(finished.notice or "The answer was interrupted; ask again.")
    return finished


def _begin(
    reader: Reader, conversation: Conversation, question: str, history: Sequence[Message], scope: Scope
) -> tuple[Answer, Future[None]]:
    query = standalone_query(question, history)
    answer = add_turn(conversation, question, query, scope)
    return answer, start_answer(answer.pk, Inquiry(reader, question, query, history, scope))
