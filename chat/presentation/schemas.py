"""The API's request and response schemas. The command line prints the same shapes."""

import datetime
from dataclasses import asdict
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from chat.models import Answer, Feedback
from chat.presentation.answers import ShownAnswer
from chat.presentation.sources import Source
from chat.text.doubts import with_doubts_marked
from knowledge.schemas import QuestionContextIn


class AskIn(QuestionContextIn):
    question: str


class VerifyIn(BaseModel, extra="forbid"):
    claim: str = Field(max_length=4000, pattern=r"\S")
    evidence: str = Field(max_length=200_000)


class VerifyOut(BaseModel):
    supported: bool
    score: float
    reason: str


class FeedbackIn(BaseModel, extra="forbid"):
    rating: Literal[-1, 0, 1] | None = None
    reason: Feedback.Reason | None = Field(None, description="Flags the answer, which shows it to reviewers.")
    comment: str = ""


class SentenceOut(BaseModel):
    text: str
    start: int = Field(description="In the answer's text, in characters.")
    end: int
    confirmed: bool = Field(description="A source says this. It may still not answer the question.")
    score: float
    reason: str


class CitationOut(BaseModel):
    n: int
    document_id: UUID
    filename: str
    title: str
    version: int
    page: int | None
    quote: str
    url: str
    source_url: str | None = Field(None, description="Where a synced document lies in its source.")
    effective_date: datetime.date | None = None
    date_source: str = Field(description="`given`, `stated`, `source` or `upload`.")
    position: str | None = Field(description="In a file without pages: a time and speaker, a row, a message or a cell.")
    properties: dict[str, str] = Field(description="The document's own, such as its owner.")
    review_overdue_since: datetime.date | None
    stale: str | None = Field(None, description="`changed`, `superseded` or `withdrawn`, if that has happened since.")
    links: dict[str, str] = Field({}, description="The URL for each address in `answer` that this document has.")


class NearestOut(BaseModel):
    document_id: UUID
    filename: str
    title: str
    url: str


class AnswerOut(BaseModel):
    id: UUID
    outcome: str
    kind: Answer.Kind
    answer: str = Field(description="Markdown. A sentence that failed its check is followed by a label that says so.")
    stance: Answer.Stance | None = Field(None, description="For a yes-or-no question that the sources settle.")
    confidence: float | None = Field(None, description="The estimated chance that a quoted answer is right.")
    unsure: bool = Field(False, description="The quote may not answer the question. Say so when you pass it on.")
    citations: list[CitationOut]
    nearest: list[NearestOut] = Field(description="With `not_found` or `unsure`: other documents to look in.")
    writer: str
    notice: str
    timings: dict[str, int]
    sentences: list[SentenceOut] = []
    cut_off: bool = Field(False, description="The language model reached its length limit.")
    withheld: int = Field(0, description="Sentences that strict checking left out.")
    closest: CitationOut | None = Field(None, description="With `not_found`: a match too weak to answer from.")
    conversation_id: UUID | None = None
    grid_id: UUID | None = Field(None, description="For a question across many documents, the grid that it ran as.")

    @classmethod
    def of(cls, shown: ShownAnswer, site_url: str) -> "AnswerOut":
        def about(source: Source) -> dict[str, Any]:
            document = source.extraction.version.document
            title, url = source.extraction.title, site_url + source.url
            return {"document_id": document.pk, "filename": document.filename, "title": title, "url": url}

        def cited(source: Source) -> CitationOut:
            version = source.extraction.version
            return CitationOut(
                n=source.number,
                version=version.number,
                page=source.page,
                quote=source.quote,
                source_url=version.source_url or None,
                effective_date=version.effective_date,
                date_source=version.date_source,
                position=source.position or None,
                properties=dict(source.extraction.properties),
                review_overdue_since=source.extraction.overdue_since,
                stale=source.staleness or None,
                links={address: url for address, url in source.links_from(site_url).items() if url},
                **about(source),
            )

        text, marked = with_doubts_marked(shown.text, shown.checks)
        return cls(
            id=shown.answer.pk,
            conversation_id=shown.answer.turn.conversation_id,
            outcome=shown.answer.outcome,
            kind=Answer.Kind(shown.answer.kind),
            grid_id=shown.grid_id,
            answer=text,
            stance=Answer.Stance(shown.stance) if shown.stance else None,
            confidence=shown.confidence,
            unsure=shown.is_unsure,
            citations=[cited(source) for source in shown.citations],
            nearest=[NearestOut(**about(source)) for source in shown.nearest],
            writer=shown.answer.writer,
            notice=f"{shown.warning} {shown.notice}".strip(),
            timings=shown.answer.timings,
            sentences=[
                SentenceOut(**asdict(moved), text=shown.sentence_of(check), confirmed=check.is_confirmed)
                for check, moved in zip(shown.checks, marked, strict=True)
            ],
            cut_off=shown.answer.is_cut_off,
            withheld=shown.answer.withheld,
            closest=cited(shown.closest) if shown.closest else None,
        )
