"""Produces one answer: picks a strategy, stores its drafts as they come, and ends the answer."""

import logging
from contextlib import closing
from dataclasses import replace
from functools import partial
from uuid import UUID

from django.utils.translation import gettext

from chat.actions import answers
from chat.actions.usage import add_tokens
from chat.answering.attachments import wait_for_attachments
from chat.answering.mentions import with_mentions
from chat.answering.request import AnswerRequest
from chat.answering.run import AnswerRun
from chat.answering.strategies.about import AboutStrategy
from chat.answering.strategies.across import AcrossStrategy
from chat.answering.strategies.calculation import CalculationStrategy
from chat.answering.strategies.changes import ChangesStrategy
from chat.answering.strategies.clause import ClauseStrategy
from chat.answering.strategies.comparison import ComparisonStrategy
from chat.answering.strategies.documents import DocumentsStrategy
from chat.answering.strategies.more import MoreStrategy
from chat.answering.strategies.protocol import AnswerStrategy
from chat.answering.strategies.search import SearchStrategy
from chat.answering.strategies.small_talk import SmallTalkStrategy
from chat.answering.strategies.steps import NavigationStrategy, ProcedureStrategy
from chat.answering.strategies.summary import SummaryStrategy
from chat.answering.strategies.verified import VerifiedStrategy
from chat.answering.writing import Writing
from chat.models import Answer
from chat.routing import classifier
from chat.routing.router import intent_of
from chat.text.drafts import Draft
from knowledge.llm.usage import reporting_usage
from knowledge.retrieval import search
from knowledge.retrieval.options import live_options
from ragsite.errors import SetupError, UserError
from ragsite.inference.outages import keyword_fallback

logger = logging.getLogger(__name__)

# In the order in which they are tried. Search answers every request, so it comes last.
STRATEGIES: list[AnswerStrategy] = [
    SmallTalkStrategy(),
    VerifiedStrategy(),
    AboutStrategy(),
    NavigationStrategy(),
    MoreStrategy(),
    SummaryStrategy(),
    ChangesStrategy(),
    CalculationStrategy(),
    DocumentsStrategy(),
    AcrossStrategy(),
    ComparisonStrategy(),
    ProcedureStrategy(),
    ClauseStrategy(),
    SearchStrategy(),
]


def produce_answer(answer_id: UUID, request: AnswerRequest) -> None:
    """Write the answer to its end. A failure is stored on the answer, not raised."""
    try:
        run = AnswerRun(answer_id)
        with reporting_usage(partial(add_tokens, answer_id)), keyword_fallback() as fallback:
            draft = last_draft(request, run)
            draft = replace(draft, notice=f"{fallback.notice} {draft.notice}".strip())
            run.show(draft)
            run.finish(draft)
    except answers.AnswerEnded:
        pass
    except UserError as error:
        answers.end_answer(answer_id, Answer.Status.FAILED, notice=str(error))
    except Exception as error:
        logger.exception("Answer %s failed", answer_id)
        is_setup = isinstance(error, SetupError)
        cause = gettext("A model could not be loaded") if is_setup else gettext("Something went wrong")
        notice = gettext("{cause}; the server's log has the details.").format(cause=cause)
        answers.end_answer(answer_id, Answer.Status.FAILED, notice=notice)


def warm_up() -> None:
    """Load the models, so that the first question does not wait for them."""
    search.warm_up()
    classifier.warm_up()
    Writing(live_options()).warm_up()


def last_draft(request: AnswerRequest, run: AnswerRun) -> Draft:
    """Show the drafts of the first strategy that has any, and return the last."""
    wait_for_attachments(request, run)
    request = with_mentions(request)
    request = replace(request, intent=intent_of(request.question, is_follow_up=bool(request.history)))
    for strategy in (each for each in STRATEGIES if each.accepts(request)):
        draft = None
        with closing(strategy.answer(request, run)) as drafts:
            for draft in drafts:
                run.show(draft)
        if draft is not None:
            return draft
    return Draft()
