"""A strategy that gives a prepared answer, for the tests of how answers are shown."""

from dataclasses import replace
from typing import NamedTuple

from chat.answering import pipeline
from chat.text.drafts import Check, Draft
from knowledge.retrieval.loading import passage_of, with_surroundings


class Quote(NamedTuple):
    """Markdown that cites the first document, from the words `first` to the words `last`."""

    markdown: str
    first: str
    last: str = ""
    is_confirmed: bool = True


class PreparedAnswer:
    """Its sources are the first chunk of each document. A piece is Markdown, a `Quote`, or an event to wait for."""

    def __init__(self, documents, pieces, writer, fields):
        self.documents, self.pieces, self.writer, self.fields = documents, pieces, writer, fields

    def accepts(self, request):
        return True

    def answer(self, request, run):
        run.writer, draft = self.writer, Draft(**self.fields)
        extractions = [each.live_extraction for each in self.documents]
        run.add_sources(with_surroundings([passage_of(each.chunks.earliest("position")) for each in extractions]))
        for piece in self.pieces:
            if isinstance(piece, Quote):
                draft = _with_quote(draft, piece, extractions[0].text)
            elif isinstance(piece, str):
                draft = draft.with_text(piece)
            else:
                piece.wait(60)
            yield draft


def answer_with(monkeypatch, documents, *pieces, writer="quoting", **fields):
    monkeypatch.setattr(pipeline, "STRATEGIES", [PreparedAnswer(documents, pieces, writer, fields)])


def _with_quote(draft, quote, text):
    start, last = text.index(quote.first), quote.last or quote.first
    claim = (len(draft.text), len(draft.text) + len(quote.markdown))
    draft = draft.with_text(quote.markdown).with_citation(0, start, text.index(last, start) + len(last), claim)
    return replace(draft, checks=(*draft.checks, Check(*claim, is_confirmed=quote.is_confirmed)))
