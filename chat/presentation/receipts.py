"""An answer's receipt: its question, text, source versions, settings and verdicts."""

import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from chat import access
from chat.models import Citation, Verdict
from chat.presentation.answers import show_inspected
from chat.presentation.schemas import AnswerOut
from chat.queries.staleness import with_outdated
from chat.text.markdown import as_plain_text
from knowledge.models import Extraction
from ragsite.accounts.identity import Reader


class VersionOut(BaseModel):
    document_id: UUID
    title: str
    path: str
    version: int
    effective_date: datetime.date
    sha256: str = Field(description="Of the original file.")
    is_cited: bool


class CitationVerdictOut(BaseModel):
    n: int
    claim: str
    support: str


class VerdictOut(BaseModel):
    given_at: datetime.datetime
    reviewer: str
    result: str
    cause: str
    correction: str
    is_retracted: bool = Field(description="A later verdict took the correction back.")
    is_outdated: bool = Field(description="A document behind the verdict has changed, or left search, since.")
    citations: list[CitationVerdictOut]


class Receipt(AnswerOut):
    question: str
    query: str = Field(description="The question as it was searched for.")
    scope: dict[str, Any]
    asked_at: datetime.datetime
    status: str
    settings: dict[str, Any]
    versions: list[VersionOut] = Field(description="Of every document that the writer was given.")
    verdicts: list[VerdictOut]


def receipt_of(reader: Reader, answer_id: UUID, site_url: str) -> Receipt:
    shown = show_inspected(reader, answer_id)
    answer, cited = shown.answer, {source.extraction.pk for source in shown.citations}
    extractions = dict.fromkeys(source.chunk.extraction for source in answer.sources.all())
    verdicts = with_outdated(access.readable_verdicts(reader).filter(review=answer.pk).select_related("reviewer"))
    return Receipt(
        **dict(AnswerOut.of(shown, site_url)),
        question=answer.turn.question,
        query=answer.turn.query,
        scope={name: value for name, value in answer.turn.scope.items() if value},
        asked_at=answer.created_at,
        status=answer.status,
        settings=answer.settings,
        versions=[_version(extraction, extraction.pk in cited) for extraction in extractions],
        verdicts=[_verdict(verdict, list(answer.citations.all()), answer.text) for verdict in verdicts],
    )


def _version(extraction: Extraction, is_cited: bool) -> VersionOut:
    version = extraction.version
    return VersionOut(
        document_id=version.document_id,
        title=extraction.title,
        path=version.document.path,
        version=version.number,
        effective_date=version.effective_date,
        sha256=version.sha256,
        is_cited=is_cited,
    )


def _verdict(verdict: Verdict, citations: list[Citation], text: str) -> VerdictOut:
    return VerdictOut(
        given_at=verdict.created_at,
        reviewer=verdict.reviewer.get_full_name() if verdict.reviewer else "",
        result=verdict.result,
        cause=verdict.cause,
        correction=verdict.correction,
        is_retracted=verdict.is_retracted,
        is_outdated=getattr(verdict, "is_outdated", False),
        citations=[
            CitationVerdictOut(
                n=each.number, claim=as_plain_text(text, each.claim_start, each.claim_end), support=support
            )
            for each in citations
            if (support := verdict.citations.get(str(each.pk)))
        ],
    )
