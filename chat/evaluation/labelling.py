"""Turns a labelled question into an example to fit to: its candidate blocks, their signals, and which are right."""

import datetime

from django.utils.translation import gettext

from chat.answering.evidence import MAX_DEEP_SOURCES
from chat.answering.model_use import ModelUse, auxiliary, use_of
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import retrieve
from chat.answering.sources import writer_input_for
from chat.evaluation.fitting import Example, LabelledBlock
from chat.models import EvalSet
from chat.quoting.blocks import Block
from chat.quoting.consulting import consult, worth_asking_about
from chat.quoting.questions import without_typos
from chat.quoting.ranking import judge_thoroughly
from chat.quoting.signals import Candidate, candidates_for
from chat.text.cases import Case, holds_phrase
from chat.writers.extractive import chooser_for
from knowledge.llm.factory import configured_model
from knowledge.llm.protocol import ModelFailure
from knowledge.models import Extraction
from knowledge.retrieval.followups import Message
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.search import checked_question
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import Unavailable


def is_labelled(case: Case) -> bool:
    """Return whether the case tells a right block from a wrong one."""
    return not case.is_answerable or case.has_short_answer or bool(case.evidence)


def example_from_set(eval_set: EvalSet, case: Case) -> Example:
    history = [Message(**turn) for turn in case.history]  # type: ignore[arg-type]
    scope = Scope([eval_set.collection.name] if eval_set.collection else [])
    return example_for(AnswerRequest(OPERATOR, checked_question(case.question), history, scope), case, eval_set.name)


def example_for(
    request: AnswerRequest, case: Case, group: str, labelled_at: datetime.datetime | None = None
) -> Example:
    """Label the request's candidates. A block from a version newer than the labels is never taken to be wrong."""
    try:
        candidates = _candidates(request)
    except ModelFailure as failure:
        raise Unavailable(gettext("The language model {failure}.").format(failure=failure)) from None
    found = Extraction.objects.filter(pk__in={each.block.passage.extraction_id for each in candidates})
    newer = set(found.filter(version__created_at__gt=labelled_at).values_list("pk", flat=True)) if labelled_at else ()
    blocks = [
        LabelledBlock({name: float(value) for name, value in each.signals.items()}, is_right, each.is_judged)
        for each in candidates
        if (is_right := _is_right(each.block, case)) or each.block.passage.extraction_id not in newer
    ]
    return Example(group, case.is_answerable, blocks)


def _candidates(request: AnswerRequest) -> list[Candidate]:
    """Search as an answer would, and have the judge read the whole shortlist, and consult a model that chooses."""
    writer_input = writer_input_for(request, retrieve(request, MAX_DEEP_SOURCES))
    question, chooser = without_typos(writer_input.query, writer_input.corrections), chooser_for(writer_input)
    if not chooser.blocks:
        return []
    candidates = candidates_for(question, chooser.blocks)
    ranked, model = judge_thoroughly(question, candidates, chooser.weights), configured_model()
    if model and ranked and use_of(model, request.options) != ModelUse.WRITE and (close := worth_asking_about(ranked)):
        consulted = consult(question, close, auxiliary(model, None), chooser.weights.consulted)
        return [*consulted, *(each for each in candidates if each not in close)]
    return candidates


def _is_right(block: Block, case: Case) -> bool:
    text = "\n".join([*block.passage.headings, *map(block.surroundings.text_of, block.spans)])
    # A reviewer's evidence is often a whole passage, of which a block is a part.
    body = block.surroundings.text_between(block.start, block.end)
    is_within_evidence = not case.has_short_answer and any(holds_phrase(quote, body) for quote in case.evidence)
    return case.is_answerable and (case.is_answered_by(text) or is_within_evidence)
