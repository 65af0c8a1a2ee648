"""The quality gate: `evaluate`, with the default models and options, on the demo's questions."""

import pytest
from django.core.management import call_command

from chat.evaluation.formats import read_cases
from chat.evaluation.metrics import LOWER_IS_BETTER
from chat.models import EvalResult
from chat.text.cases import holds_phrase
from knowledge.actions.documents import withdraw_document
from knowledge.models import Document
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from ragsite.operations.demo import COLLECTION, QUESTIONS, SAMPLES, SOURCES, add_demo_documents
from tests.support.documents import run_jobs

# Each is up to five questions worse than the figure in docs/evaluation.md, since int8 results vary by processor.
LIMITS = {
    "recall@1": 0.84,
    "recall@5": 0.96,
    "leads_right": 0.76,
    "correctness": 0.76,
    "wrong_answers": 0.06,
    "wrong_refusals": 0.24,
    "right_refusals": 0.77,
    "stance_right": 0.38,
    "stance_wrong": 0.16,
    "faithfulness": 0.95,
    "citation_precision": 0.95,
}


@pytest.fixture
def demo(database):
    add_demo_documents()
    run_jobs()


def evaluate(*arguments):
    limits = [f"--fail-under={name}={limit}" for name, limit in LIMITS.items()]
    try:
        call_command("evaluate", str(QUESTIONS), "--collection", COLLECTION, *limits, *arguments)
    finally:
        print_misses()


def print_misses():
    """Print each question that lost a point. pytest shows them when the gate fails, or with -rP."""
    perfect = {name: float(name not in LOWER_IS_BETTER) for name in LIMITS}
    for result in EvalResult.objects.exclude(figures__isnull=True):
        if missed := [name for name in LIMITS if result.figures.get(name, perfect[name]) != perfect[name]]:
            case = result.expected
            expected = [case["stance"], *case["answers"]] if case["is_answerable"] else ["a refusal"]
            print(f"\n{case['question']} ({', '.join(missed)})")
            print(f"  Expected: {' · '.join(filter(None, expected))}\n  Answer: {result.answer!r}")


def test_answers_on_the_demo_keep_their_quality(demo):
    evaluate()
    assert EvalResult.objects.exclude(figures__isnull=True).count() == 70


def test_the_gate_fails_when_answers_get_worse(demo):
    withdraw_document(OPERATOR, Document.objects.get(path="employee-handbook.pdf"))
    with pytest.raises(UserError, match=r"leads_right is [\d.]+, which is under"):
        evaluate("--limit=4")


def test_every_label_is_in_the_newest_version_of_its_document():
    texts = {sample.filename: (SOURCES / f"{sample.source}.md").read_text(encoding="utf-8") for sample in SAMPLES}
    for case in read_cases(QUESTIONS.read_bytes()):
        assert (case.is_model_labelled, case.has_short_answer) == (True, case.is_answerable), case.question
        for label in [*case.answers, *case.evidence]:
            assert holds_phrase(texts[case.documents[0]], label), case.question
