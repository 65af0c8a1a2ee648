"""Long-context answering: gives the language model all the documents in scope, when they fit its window."""

from django.db.models import Sum
from django.db.models.functions import Length

from chat.answering.request import AnswerRequest
from chat.writers.prompts import BYTES_PER_TOKEN
from knowledge.llm.configuration import configuration
from knowledge.retrieval.loading import passage_of
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.scope import chunks_in

RESERVED_TOKENS = 1200  # For the instructions, the question and some history.
TAG_BYTES = 80


def whole_documents(request: AnswerRequest) -> list[Passage]:
    """Return each document in scope as one passage, or none if the option is off or they do not fit.

    Their order does not depend on the question, so that the server can cache the prompt.
    """
    if not (request.options.whole_collection and (configured := configuration()).server):
        return []
    room = (configured.context_tokens - configured.answer_tokens - RESERVED_TOKENS) * BYTES_PER_TOKEN
    openings = chunks_in(request.scope, request.reader).filter(position=0)
    if (
        openings.count() * TAG_BYTES > room
        or openings.aggregate(size=Sum(Length("extraction__text"), default=0))["size"] > room
    ):
        return []
    chunks = openings.select_related("extraction__version__document__collection")
    documents = [
        passage_of(chunk, is_whole_document=True)
        for chunk in chunks.order_by("extraction__version__document__created_at", "pk")
    ]
    return documents if sum(len(f"{each.title}{each.body}".encode()) + TAG_BYTES for each in documents) <= room else []
