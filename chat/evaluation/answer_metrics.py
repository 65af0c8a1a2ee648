"""Answer metrics. Where RAGAS asks a language model, the local checker or the embedder stands in."""

import functools
from collections.abc import Sequence
from statistics import fmean

from chat.checking.statements import Statement
from chat.evaluation.claims import Quote, Reply
from chat.text.cases import Case, holds_phrase, is_short, stance_of
from knowledge.index.embedding_models import active_space, embedder_of


def answer_metrics(case: Case, reply: Reply | None, sources: Sequence[str]) -> dict[str, float]:
    """Score an answer, which is None for a refusal. A metric is left out if the case lacks the labels for it."""
    if not case.is_answerable:
        return {"right_refusals": float(reply is None)}
    figures = {"wrong_refusals": float(reply is None)}
    stance = reply.stance if reply else ""
    is_opposite = {case.stance, stance} == {"yes", "no"}
    if case.stance:
        figures |= {"stance_right": float(stance == case.stance), "stance_wrong": float(is_opposite)}
    # A quote that holds the answer does not make up for a wrong yes or no above it.
    candidate = None if is_opposite else reply
    if case.has_short_answer or case.evidence:
        is_right = candidate is not None and _holds_answer(case, candidate, len(candidate.text))
        figures["wrong_answers"] = float(reply is not None and not is_right)
        figures["leads_right"] = float(candidate is not None and _holds_answer(case, candidate, candidate.opening_end))
    if case.answers:
        figures["correctness"] = max(_correctness(candidate, each) for each in case.answers) if candidate else 0.0
    if reply and reply.claims:
        evidence = "\n".join([*sources, *(quote.text for quote in reply.quotes)])
        figures["faithfulness"] = fmean(reply.is_supported(claim, evidence) for claim in reply.claims)
        figures["answer_relevancy"] = _closeness(case.question, _prose(reply))
        if verdicts := _citation_verdicts(reply):
            figures["citation_precision"] = fmean(verdicts)
    return figures


def _holds_answer(case: Case, reply: Reply, end: int) -> bool:
    """Return whether the reply answers the case before `end`. With no short answer, citing the evidence does."""
    quotes = [] if case.has_short_answer else [quote.text for quote in reply.quotes if quote.claim_start < end]
    return case.is_answered_by(reply.text[reply.body_start : end]) or any(
        holds_phrase(quote, evidence) or holds_phrase(evidence, quote) for quote in quotes for evidence in case.evidence
    )


def _citation_verdicts(reply: Reply) -> list[bool]:
    """Return, for each citation of a claim, whether the claim's quotes together support it and this one helps."""
    is_supported = functools.cache(reply.is_supported)

    def suffice(quotes: Sequence[Quote], claims: Sequence[Statement]) -> bool:
        return all(is_supported(claim, "\n".join(quote.text for quote in quotes)) for claim in claims)

    verdicts = []
    for quote in reply.quotes:
        if claims := list(filter(quote.is_for, reply.claims)):
            together = [each for each in reply.quotes if any(map(each.is_for, claims))]
            others = [each for each in together if each != quote]
            verdicts.append(
                suffice(together, claims)
                and (
                    not others
                    or holds_phrase(reply.text[quote.claim_start : quote.claim_end], quote.text)
                    or any(is_supported(claim, quote.text) for claim in claims)
                    or not suffice(others, claims)
                )
            )
    return verdicts


def _correctness(reply: Reply, reference: str) -> float:
    """Return 0.75 × factual F1 + 0.25 × semantic similarity, or an exact match for a short reference."""
    if stance := stance_of(reference):
        return float(stance == (reply.stance or stance_of("".join(reply.text.split()[:1]))))
    if is_short(reference):
        return float(holds_phrase(reply.body, reference))
    expected, answer = Reply(reference), _prose(reply)
    if not (reply.claims and expected.claims):
        return float(holds_phrase(reply.body, reference))
    recall = fmean(expected.is_supported(fact, answer) for fact in expected.claims)
    precision = fmean(
        reply.is_supported(claim, reference)
        or any(expected.is_supported(fact, claim.words) for fact in expected.claims)
        for claim in reply.claims
    )
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0
    return 0.75 * f1 + 0.25 * _closeness(_prose(expected), answer)


def _prose(reply: Reply) -> str:
    return "\n".join(claim.words for claim in reply.claims)


def _closeness(first: str, second: str) -> float:
    embedder = embedder_of(active_space())
    one, other = embedder.embed_queries([first, second])
    return min(max(embedder.closeness(float(one @ other)), 0.0), 1.0)
