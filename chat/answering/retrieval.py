"""Retrieval for a request: query rewriting, HyDE and deep search, around `knowledge.retrieval.search`."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext

from chat.answering.deep import DeepSearch
from chat.answering.evidence import MAX_DEEP_SOURCES
from chat.answering.request import AnswerRequest
from chat.answering.run import AnswerRun
from chat.text.markdown import without_markers
from knowledge.index.corpus import Corpus
from knowledge.llm.auxiliary import AuxiliaryLLM
from knowledge.llm.factory import configured_model
from knowledge.retrieval.followups import Query, query_for
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.query_decomposition import separate_questions, sides_compared
from knowledge.retrieval.scope import extractions_in
from knowledge.retrieval.search import Trace, search
from knowledge.retrieval.subjects import source_of, with_subject
from knowledge.text.terms import terms_of
from ragsite.text import clean_line

HYDE_MAX_TERMS = 4  # A longer question is near enough to its answer without it.
REWRITE = (
    "Rewrite the last question so that it can be understood without the conversation. Keep its language, names and "
    "numbers. If it is about a new topic, repeat it unchanged. Reply with the question only."
)
HYDE = "Write two sentences that could stand in a company document and answer the question. Reply with them only."


@dataclass(frozen=True)
class RetrievalResult:
    query: str  # The question made to stand alone.
    passages: list[Passage]
    parts: tuple[str, ...] = ()  # The sub-questions of a deep search. Each gets a share of the answer.
    leading: int = 0  # How many of the first passages it takes to cover them.
    is_follow_up: bool = False  # It depends on an earlier turn.
    subject: Passage | None = None  # What the last answer on a follow-up's topic came from. Among the first three.


def retrieve(
    request: AnswerRequest, k: int, trace: Trace | None = None, run: AnswerRun | None = None
) -> RetrievalResult:
    """Return the `k` best passages. With a `run`, deep search reports its steps there, and can be stopped."""
    trace, options, model = trace or Trace(), request.options, configured_model()
    llm = AuxiliaryLLM(model, on_tick=run.check_for_stop if run else lambda: None) if model else None
    query = query_for(request.question, request.history if options.use_history else ())
    if llm and request.history and options.use_history and options.query_rewriting:
        with trace.timed("rewrite"):
            query = _rewritten(request, llm) or query
    if llm and options.hyde and len(terms_of(query.text)) <= HYDE_MAX_TERMS:
        with trace.timed("hyde"):
            query = replace(query, hypothetical_answer=llm.ask(HYDE, query.text, 120))
            trace.notes.append(gettext("Hypothetical answer: {text}").format(text=query.hypothetical_answer))
    passages = search(request.reader, query, k, request.scope, options, trace)
    # Not the earlier questions that a follow-up was joined to.
    question = query.text if query.own_words == query.text else request.question
    parts = separate_questions(question) or sides_compared(question)
    if not passages or not (request.deep or (request.deep is None and options.query_decomposition and parts)):
        is_follow_up, subject = query.text != query.own_words, None
        if is_follow_up and passages and request.history[-1].role == "assistant":
            corpus = Corpus(extractions_in(request.scope, request.reader))
            if chunk := source_of(request.history[-1], query.text, corpus):
                passages, subject = with_subject(passages, chunk, options.context_expansion)
        return RetrievalResult(query.text, passages[:k], is_follow_up=is_follow_up, subject=subject)
    with trace.timed("deep"):
        deep = DeepSearch(request, query.text, llm, run)
        leaders, parts = deep.run(passages, parts)
    trace.notes += [gettext("Deep mode also looked for: {query}").format(query=each) for each in deep.searched[1:]]
    passages = deep.combined(leaders, passages)[:k]
    return RetrievalResult(query.text, passages, tuple(parts), min(len(leaders), MAX_DEEP_SOURCES))


def _rewritten(request: AnswerRequest, llm: AuxiliaryLLM) -> Query | None:
    """Return the follow-up as the model rewrites it to stand alone, or None if the rewrite is not usable."""
    turns = [f"{turn.role}: {without_markers(turn.content)[:500]}" for turn in request.history[-4:]]
    conversation = "\n".join(turns)
    reply = llm.ask(REWRITE, f"{conversation}\n\nLast question: {request.question}")
    text = clean_line(reply).strip('"“”')
    # A small model may answer instead, or ramble.
    asked = set(terms_of(request.question))
    keeps_the_question = len(asked.intersection(terms_of(text))) >= len(asked) / 2
    return Query.of(text) if text and keeps_the_question and len(text) < len(request.question) + 300 else None
