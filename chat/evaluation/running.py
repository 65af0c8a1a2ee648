"""Put a run's questions through the production pipeline, and store each result as soon as it is known."""

import time
from typing import Any

from chat.actions import evaluations
from chat.answering.asking import ask_and_wait
from chat.answering.evidence import choose_sources
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import retrieve
from chat.evaluation.answer_metrics import answer_metrics
from chat.evaluation.claims import Quote, Reply
from chat.evaluation.failures import reporting_failure
from chat.evaluation.metrics import summarise
from chat.evaluation.retrieval_metrics import DEPTH, Retrieved, retrieval_metrics
from chat.models import Answer, Conversation, EvalResult, EvalRun
from chat.models.answers import VERIFIED
from chat.text.cases import Case
from chat.text.drafts import Cite, Draft
from chat.writers.extractive import ExtractiveWriter
from knowledge.retrieval.followups import Message
from knowledge.retrieval.options import Options
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.search import checked_question, warm_up
from ragsite.accounts.identity import OPERATOR

MAX_PASSAGES = 2 * DEPTH  # Enough to rank ten documents.
UNCHECKABLE = ("faithfulness", "citation_precision")


def advance_run(run_id: int, seconds: float) -> bool:
    """Score pending cases for about `seconds`, and return whether the run needs another call."""

    def fail(reason: str) -> None:
        evaluations.end_run(run_id, EvalRun.Status.FAILED, error=reason)

    deadline = time.monotonic() + seconds
    with reporting_failure(f"Run {run_id}", fail):
        while run := EvalRun.objects.filter(pk=run_id, status=EvalRun.Status.RUNNING).first():
            if (result := run.results.filter(figures__isnull=True).first()) is None:
                figures = summarise(each or {} for each in run.results.values_list("figures", flat=True))
                evaluations.end_run(run_id, EvalRun.Status.DONE, figures=figures)
                break
            warm_up()
            _score(run, result)
            if time.monotonic() > deadline:
                return True
    return False


def _score(run: EvalRun, result: EvalResult) -> None:
    case, collection = Case(**result.expected), run.eval_set.collection
    history = [Message(**turn) for turn in case.history]  # type: ignore[arg-type]
    scope, options = Scope([collection.name] if collection else []), Options.of(run.options)
    request = AnswerRequest(run.user or OPERATOR, checked_question(case.question), history, scope, None, options)
    started = time.monotonic()
    retrieved = retrieve(request, MAX_PASSAGES)
    figures = {"search_ms": round(1000 * (time.monotonic() - started), 1)}
    sources = choose_sources(retrieved.passages, retrieved.leading)
    figures |= retrieval_metrics(case, [Retrieved(each.path, each.text) for each in retrieved.passages], len(sources))
    documents = {each.document_id for each in retrieved.passages[:DEPTH]}
    if run.with_answers:
        answer = ask_and_wait(request, Conversation.Channel.EVALUATION)
        try:
            given = list(answer.sources.select_related("chunk__extraction"))
            texts = [source.chunk.extraction.text[source.start : source.end] for source in given]
            documents |= set(answer.dependencies.values_list("extraction__version__document", flat=True))
            reply = _reply(answer) if answer.outcome == Answer.Outcome.ANSWERED else None
        finally:
            answer.turn.conversation.delete()  # The user did not ask it.
        result.answer, result.is_verified = answer.text, answer.writer == VERIFIED
        figures |= answer_metrics(case, reply, texts)
        if answer.kind == Answer.Kind.CALCULATION:  # No source states a figure that was worked out.
            figures = {name: value for name, value in figures.items() if name not in UNCHECKABLE}
    result.figures = figures
    result.passages = [
        {"path": each.path, "text": each.text, "is_given": rank < len(sources)}
        for rank, each in enumerate(retrieved.passages[:DEPTH])
    ]
    evaluations.save_result(result, documents)


def _reply(answer: Answer) -> Reply:
    citations = list(answer.citations.filter(is_closest=False).select_related("source__chunk"))
    cites = (Cite(c.number, index, c.start, c.end, c.claim_start, c.claim_end) for index, c in enumerate(citations))
    draft = Draft(answer.text, tuple(cites)).unmarked()
    quotes = [Quote(_as_shown(citations[cite.source]), cite.claim_start, cite.claim_end) for cite in draft.citations]
    return Reply(draft.text, quotes, answer.stance, is_quoted=answer.writer == ExtractiveWriter.kind)


def _as_shown(citation: Any) -> str:
    """Return the quote as the answer shows it: a table row under its header, without which it means nothing."""
    chunk = citation.source.chunk
    is_row = " | " in citation.quote
    header = chunk.table_header or next((line for line in chunk.text.split("\n") if " | " in line), "")
    return f"{header}\n{citation.quote}" if is_row else str(citation.quote)


def ragas_rows(run: EvalRun) -> list[dict[str, Any]]:
    """Return the run's results in the form that RAGAS's `EvaluationDataset.from_jsonl` reads."""
    return [
        {
            "user_input": result.expected["question"],
            "retrieved_contexts": [each["text"] for each in result.passages if each["is_given"]],
            "response": result.answer if run.with_answers else None,
            "reference": next(iter(result.expected["answers"]), None),
            "reference_contexts": result.expected["evidence"] or None,
        }
        for result in run.results.exclude(figures__isnull=True)
    ]
