"""What the API takes and gives. The command line prints the same shapes."""

from typing import Any
from uuid import UUID

from pydantic import BaseModel

from chat.presentation import ShownAnswer, Source
from knowledge.schemas import InquiryIn


class AskIn(InquiryIn):
    question: str


class CitationOut(BaseModel):
    n: int
    document_id: UUID
    filename: str
    title: str
    version: int
    page: int | None
    quote: str
    url: str


class NearestOut(BaseModel):
    document_id: UUID
    filename: str
    title: str
    url: str


class AnswerOut(BaseModel):
    id: UUID
    outcome: str
    answer: str
    citations: list[CitationOut]
    nearest: list[NearestOut]
    writer: str
    notice: str
    timings: dict[str, int]

    @classmethod
    def of(cls, shown: ShownAnswer, site_url: str) -> "AnswerOut":
        def about(source: Source) -> dict[str, Any]:
            document = source.extraction.version.document
            title, url = source.extraction.title, site_url + source.url
            return {"document_id": document.pk, "filename": document.filename, "title": title, "url": url}

        return cls(
            id=shown.answer.pk,
            outcome=shown.answer.outcome,
            answer=shown.text,
            citations=[
                CitationOut(
                    n=source.number,
                    version=source.extraction.version.number,
                    page=source.page,
                    quote=source.quote,
                    **about(source),
                )
                for source in shown.citations
            ],
            nearest=[NearestOut(**about(source)) for source in shown.nearest],
            writer=shown.answer.writer,
            notice=shown.notice,
            timings=shown.answer.timings,
        )
