"""Answer with the documents' own sentences, so that nothing is invented."""

from collections.abc import Generator
from dataclasses import replace

from django.conf import settings

from chat.text.drafts import Draft
from chat.writers.answerability import Candidate, is_answerable, margins_of
from chat.writers.excerpts import Excerpt, add_excerpt, excerpts_of, expand_excerpt, rerank_scores
from chat.writers.protocol import WriterInput
from knowledge.text.languages import is_foreign
from ragsite.inference.extractive_qa import load_reader
from ragsite.inference.presets import ENGLISH_READER

MAX_EXCERPTS = 3
MAX_ANSWER_CHARS = 600  # Beyond this, no further excerpt is added.
MAX_SCORE_GAP = 2.5  # How far below the best candidate's score another may be, and still be quoted.


class ExtractiveWriter:
    kind = "quoting"

    def __init__(self) -> None:
        self.model_name = settings.READER_MODEL

    def warm_up(self) -> None:
        for name in (self.model_name, settings.SECOND_READER_MODEL):
            load_reader(name, quantized=name == self.model_name)

    def write(self, writer_input: WriterInput) -> Generator[Draft, None, None]:
        draft = Draft()
        yield draft
        given: list[Excerpt] = []
        for query in writer_input.parts or [writer_input.query]:
            for excerpt in self._choose(writer_input, query, 1 if writer_input.parts else MAX_EXCERPTS):
                if not _repeats(excerpt, given):
                    given.append(excerpt)
                    draft = add_excerpt(draft, excerpt)
                    yield draft
        if writer_input.parts and not given:
            yield from self.write(replace(writer_input, parts=()))

    def likely_answers(self, writer_input: WriterInput) -> list[Excerpt]:
        """Return the excerpts that best answer the question and its parts, or none if the sources do not."""
        queries = [writer_input.query, *writer_input.parts]
        return [each for query in queries for each in self._choose(writer_input, query, MAX_EXCERPTS)]

    def _candidates(self, writer_input: WriterInput, query: str) -> list[Candidate]:
        candidates: list[Candidate] = []
        answers = [message.content for message in writer_input.history if message.role == "assistant"]
        said = _letters(answers[-1]) if answers and writer_input.query != writer_input.question else ""
        for source, passage in enumerate(writer_input.retrieved, writer_input.whole_count):
            excerpts = excerpts_of(source, passage)
            # An English QA model finds no answer in another language, so its margin would mislead.
            is_supported_language = not is_foreign(passage.language) or self.model_name != ENGLISH_READER
            margins = margins_of(self.model_name, query, excerpts) if is_supported_language else [0.0] * len(excerpts)
            repeats = [bool(said) and _letters(excerpt.text) in said for excerpt in excerpts]
            candidates += map(Candidate, excerpts, margins, rerank_scores(query, excerpts), repeats)
        return candidates

    def _choose(self, writer_input: WriterInput, query: str, limit: int) -> list[Excerpt]:
        ranked = sorted(self._candidates(writer_input, query), key=lambda candidate: -candidate.score)
        if not ranked or not is_answerable(query, ranked, writer_input.helpfulness):
            return []
        chosen: list[Excerpt] = []
        for candidate in ranked:
            if len(chosen) == limit or candidate.score < ranked[0].score - MAX_SCORE_GAP:
                break
            excerpt = expand_excerpt(candidate.excerpt)
            length = sum(len(each.text) for each in [*chosen, excerpt])
            if not chosen or not (_repeats(excerpt, chosen) or length > MAX_ANSWER_CHARS):
                chosen.append(excerpt)
        return chosen


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _repeats(excerpt: Excerpt, others: list[Excerpt]) -> bool:
    return any(excerpt.text in other.text or other.text in excerpt.text for other in others)
