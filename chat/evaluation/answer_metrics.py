"""Answer metrics. Where RAGAS asks a language model, a local entailment model or the embedder stands in."""

import re
from collections.abc import Sequence
from statistics import fmean

from chat.checking.entailment import is_supported
from chat.text.cases import Case
from chat.text.markdown import without_markers
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.text.sentences import sentence_spans

MAX_EXACT_MATCH_WORDS = 6  # A reference this short is a value to be found, not a statement to be entailed.


def answer_metrics(
    case: Case, answer: str | None, sources: Sequence[str], citations: Sequence[tuple[str, str]]
) -> dict[str, float]:
    """Score an answer, which is None for a refusal. Each citation is a (claim, quote) pair."""
    if not case.is_answerable:
        return {"right_refusals": float(answer is None)}
    figures = {"wrong_refusals": float(answer is None)}
    if answer is None or not (statements := _statements(answer)):
        return figures | ({"correctness": 0.0} if case.answers else {})
    text = " ".join(statements)
    figures["faithfulness"] = fmean(is_supported(statement, "\n".join(sources)) for statement in statements)
    figures["answer_relevancy"] = _closeness(case.question, text)
    if citations:
        figures["citation_precision"] = fmean(is_supported(" ".join(_statements(c)), quote) for c, quote in citations)
    if case.answers:
        figures["correctness"] = max(_correctness(statements, reference) for reference in case.answers)
    return figures


def _correctness(statements: list[str], reference: str) -> float:
    """Return 0.75 × factual F1 + 0.25 × semantic similarity, or an exact match for a short reference."""
    answer = " ".join(statements)
    if len(reference.split()) <= MAX_EXACT_MATCH_WORDS:
        return float(f" {_words(reference)} " in f" {_words(answer)} ")
    recall = fmean(is_supported(fact, answer) for fact in _statements(reference) or [reference])
    precision = fmean(is_supported(each, reference) or is_supported(reference, each) for each in statements)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0
    return 0.75 * f1 + 0.25 * _closeness(reference, answer)


def _statements(markdown: str) -> list[str]:
    text = re.sub(r"(?m)^\s*(?:[-*]|\d+\.) |^[| -]+$|\\|\*\*", "", without_markers(markdown))
    return [text[start:end] for start, end in sentence_spans(text) if any(map(str.isalnum, text[start:end]))]


def _words(text: str) -> str:
    return " ".join(re.findall(r"\d+(?:[.,]\d+)*|[^\W\d_]+", text.casefold()))


def _closeness(first: str, second: str) -> float:
    embedder = embedder_of(active_space())
    one, other = embedder.embed_queries([first, second])
    return min(max(embedder.closeness(float(one @ other)), 0.0), 1.0)
