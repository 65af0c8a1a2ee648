"""A person's own conversations as JSON and Markdown, without what they may no longer see."""

import datetime
from collections.abc import AsyncIterator
from uuid import UUID

from channels.db import database_sync_to_async
from pydantic import BaseModel, Field

from chat import access
from chat.models import Conversation
from chat.presentation.answers import ShownAnswer, show_conversation
from chat.presentation.schemas import AnswerOut
from chat.presentation.transcribing import answer_as_markdown
from chat.text.markdown import escape
from ragsite.accounts.identity import Reader
from ragsite.text import clean_line


class CorrectionOut(BaseModel):
    text: str
    given_at: datetime.datetime
    outdated: bool = Field(description="A document behind it has changed, or left search, since.")

    @classmethod
    def of(cls, shown: ShownAnswer) -> "CorrectionOut | None":
        if (verdict := shown.correction) is None:
            return None
        return cls(text=verdict.correction, given_at=verdict.created_at, outdated=shown.is_correction_outdated)


class TurnOut(BaseModel):
    question: str
    asked_at: datetime.datetime
    as_of: datetime.date | None = Field(None, description="The past day that the question was asked about.")
    status: str
    answer: AnswerOut | None = Field(description="Null once it draws on a document that you can no longer read.")
    rating: int = 0
    comment: str = ""
    verdict: str | None = Field(None, description="The latest review: `right`, `partly`, `wrong` or `unanswerable`.")
    correction: CorrectionOut | None = None
    correction_withheld: bool = Field(False, description="The latest correction draws on what you cannot read.")
    replaced: bool = Field(False, description="Its question, or an earlier one, was edited and asked again.")

    @classmethod
    def of(cls, shown: ShownAnswer, site_url: str) -> "TurnOut":
        return cls(
            question=shown.answer.turn.question,
            asked_at=shown.answer.created_at,
            as_of=shown.as_of,
            status=shown.answer.status,
            answer=None if shown.is_hidden else AnswerOut.of(shown, site_url),
            rating=shown.feedback.rating if shown.feedback else 0,
            comment=shown.feedback.comment if shown.feedback else "",
            verdict=shown.review_result or None,
            correction=CorrectionOut.of(shown),
            correction_withheld=shown.is_correction_withheld,
            replaced=shown.answer.turn.is_replaced,
        )


class ConversationOut(BaseModel, from_attributes=True):
    id: UUID
    title: str
    channel: str
    created_at: datetime.datetime
    updated_at: datetime.datetime
    is_pinned: bool = False


class Transcript(ConversationOut):
    turns: list[TurnOut]


def transcript_of(reader: Reader, conversation: Conversation, site_url: str) -> Transcript:
    turns = [TurnOut.of(shown, site_url) for shown in show_conversation(reader, conversation)]
    return Transcript(**dict(ConversationOut.model_validate(conversation)), turns=turns)


def conversation_as_markdown(reader: Reader, conversation: Conversation, site_url: str) -> str:
    parts = [f"# {escape(conversation.title)}"]
    for shown in show_conversation(reader, conversation):
        if not shown.answer.turn.is_replaced:
            parts += [f"## {escape(clean_line(shown.answer.turn.question))}", answer_as_markdown(shown, site_url)]
    return "\n\n".join(parts) + "\n"


async def all_transcripts(reader: Reader, site_url: str) -> AsyncIterator[str]:
    """Yield the reader's conversations as the pieces of one JSON array."""
    conversations = await database_sync_to_async(list)(access.own_conversations(reader).order_by("created_at"))
    yield "["
    for index, conversation in enumerate(conversations):
        transcript = await database_sync_to_async(transcript_of)(reader, conversation, site_url)
        yield ("," if index else "") + transcript.model_dump_json(indent=2)
    yield "]\n"
