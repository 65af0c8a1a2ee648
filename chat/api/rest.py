import logging
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.translation import gettext
from ninja import Query, Router

from chat import access
from chat.actions.answers import end_answer
from chat.actions.conversations import delete_conversations
from chat.actions.queue import flag_answer, rate_answer
from chat.answering.asking import ask_and_wait, ask_without_waiting
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import retrieve
from chat.checking.groundedness import checked_claim, verify
from chat.models import Answer, Conversation
from chat.presentation.answers import show_answer
from chat.presentation.exports import ConversationOut, Transcript, TurnOut, transcript_of
from chat.presentation.receipts import Receipt, receipt_of
from chat.presentation.schemas import AnswerOut, AskIn, FeedbackIn, VerifyIn, VerifyOut
from chat.streaming.sse import answer_events
from knowledge.retrieval.search import checked_question
from knowledge.schemas import SearchIn, SearchOut
from ragsite.accounts.identity import signed_in_user
from ragsite.errors import SetupError, Unavailable, UserError
from ragsite.inference.outages import keyword_fallback
from ragsite.inference.scheduler import admitted
from ragsite.paging import Page, Paging
from ragsite.request_context import site_url_of
from ragsite.schemas import EVENTS
from ragsite.text import clean, whole_number_in

logger = logging.getLogger(__name__)
router = Router(tags=["Search and answers"])


@router.post("/search", response=SearchOut)
def search_passages(request: HttpRequest, body: SearchIn) -> SearchOut:
    answer_request = AnswerRequest(
        signed_in_user(request), checked_question(body.query), body.messages(), body.scope(), body.deep
    )
    with admitted(answer_request.reader), keyword_fallback() as fallback:
        return SearchOut.of(retrieve(answer_request, body.k).passages, fallback.notice)


@router.post("/ask", response=AnswerOut)
def ask(request: HttpRequest, body: AskIn) -> AnswerOut:
    user = signed_in_user(request)
    answer_request = AnswerRequest(user, body.question, body.messages(), body.scope(), body.deep)
    answer = ask_and_wait(answer_request, Conversation.Channel.API)
    return AnswerOut.of(show_answer(user, answer.pk), site_url_of(request))


@router.post("/ask/stream", openapi_extra=EVENTS)
def ask_streaming(request: HttpRequest, body: AskIn) -> StreamingHttpResponse:
    """Stream an answer as server-sent events: numbered events, then `answer` with the reply of `/ask`, or `error`."""
    answer_request = AnswerRequest(signed_in_user(request), body.question, body.messages(), body.scope(), body.deep)
    return answer_events(request, ask_without_waiting(answer_request, Conversation.Channel.API).pk)


@router.get("/answers/{answer_id}", response=TurnOut)
def get_answer(request: HttpRequest, answer_id: UUID) -> TurnOut:
    return TurnOut.of(show_answer(signed_in_user(request), answer_id), site_url_of(request))


@router.get("/answers/{answer_id}/events", openapi_extra=EVENTS)
def resume_answer(
    request: HttpRequest, answer_id: UUID, after: int = Query(0, ge=0, le=10**9)
) -> StreamingHttpResponse:
    """Resume the events of `/ask/stream` after number `after`, or after the one in `Last-Event-ID`."""
    last = whole_number_in(request.headers.get("Last-Event-ID", ""))
    after = after if last is None else last
    return answer_events(request, access.get_own_answer(signed_in_user(request), answer_id).pk, after)


@router.post("/answers/{answer_id}/stop", response={204: None})
def stop_answer(request: HttpRequest, answer_id: UUID) -> None:
    end_answer(access.get_own_answer(signed_in_user(request), answer_id).pk, Answer.Status.STOPPED)


@router.get("/conversations", response=Page[ConversationOut])
def list_conversations(request: HttpRequest, paging: Query[Paging]) -> Page[ConversationOut]:
    own = access.own_conversations(signed_in_user(request)).order_by("-updated_at", "pk")
    return paging.page_of(own, ConversationOut.model_validate)


@router.get("/conversations/{conversation_id}", response=Transcript)
def get_conversation(request: HttpRequest, conversation_id: UUID) -> Transcript:
    user = signed_in_user(request)
    return transcript_of(user, access.get_conversation(user, conversation_id), site_url_of(request))


@router.delete("/conversations/{conversation_id}", response={204: None})
def delete_conversation(request: HttpRequest, conversation_id: UUID) -> None:
    user = signed_in_user(request)
    delete_conversations(user, access.get_conversation(user, conversation_id))


@router.post("/verify", response=VerifyOut)
def verify_claim(request: HttpRequest, body: VerifyIn) -> VerifyOut:
    """Check whether the evidence supports the claim, as answers are checked. The checker errs in both directions."""
    try:
        with admitted(signed_in_user(request)):
            result = verify(checked_claim(clean(body.claim)), clean(body.evidence))
    except SetupError as error:
        logger.exception("The checker failed")
        message = gettext("The checker's model could not be loaded; the server's log has the details.")
        raise Unavailable(message) from error
    return VerifyOut(supported=result.is_supported, score=result.score, reason=result.reason)


@router.post("/answers/{answer_id}/feedback", response={204: None})
def give_feedback(request: HttpRequest, answer_id: UUID, body: FeedbackIn) -> None:
    if body.rating is None and not body.reason:
        raise UserError(gettext("Give a rating, or a reason to flag the answer."))
    with transaction.atomic():
        if body.rating is not None:
            rate_answer(signed_in_user(request), answer_id, body.rating)
        if body.reason or body.comment:
            flag_answer(signed_in_user(request), answer_id, body.reason or "", body.comment)


@router.get("/answers/{answer_id}/receipt", response=Receipt)
def get_receipt(request: HttpRequest, answer_id: UUID) -> Receipt:
    return receipt_of(signed_in_user(request), answer_id, site_url_of(request))
