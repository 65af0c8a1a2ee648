import re

import pytest

from chat.evaluation import claims
from chat.evaluation.answer_metrics import answer_metrics
from chat.evaluation.claims import Quote, Reply
from chat.text.cases import Case

pytestmark = pytest.mark.usefixtures("database")

LEAVE = "Employees get 27 days of paid annual leave each year."
EXPIRY = "Unused days expire on 31 March."
STEPS = "To reset it:\n\n1. Open the admin_tools page.\n\n2. Run:\n\nrm *.log\necho ${a[1]}"
STEPS_SHOWN = """To reset it:
1. Open the [`admin_tools` page](<https://example.com/a b>).
2. Run:
   ```sh
   rm *.log
   echo ${a[1]}
   ```"""
TABLE = "| City | Limit |\n| --- | --- |\n| Berlin | €160"


def reply(markdown, *quotes, **fields):
    """Each «claim» in the Markdown is cited with the next quote, or with each of a list of them."""
    cited = []
    for quote in quotes:
        start, end = re.search("«.*?»", markdown, re.S).span()
        markdown = markdown[:start] + markdown[start + 1 : end - 1] + markdown[end:]
        cited += [Quote(text, start, end - 2) for text in ([quote] if isinstance(quote, str) else quote)]
    return Reply(markdown, cited, **fields)


def score(answer, *names, sources=(), **labels):
    figures = answer_metrics(Case("How much leave do I get?", **labels), answer, sources)
    return tuple(figures.get(name) for name in names)


def test_a_true_answer_is_told_from_a_false_one():
    case = Case("How much leave do I get?", answers=["Staff have 27 days of paid leave a year."])
    true, false = (
        answer_metrics(case, reply(f"«{claim}»", LEAVE), [LEAVE])
        for claim in ("Each year, employees get 27 days of paid leave.", "The canteen serves fish on Fridays.")
    )
    assert [(each["faithfulness"], each["citation_precision"]) for each in (true, false)] == [(1, 1), (0, 0)]
    assert true["correctness"] > 0.8 > 0.2 > false["correctness"]
    assert true["answer_relevancy"] > false["answer_relevancy"] + 0.2
    assert "wrong_answers" not in true  # There is no phrase to look for.


def test_a_refusal_is_neither_right_nor_wrong():
    figures = answer_metrics(Case("?", answers=["27 days"], stance="yes"), None, [])
    zeros = ["leads_right", "wrong_answers", "stance_right", "stance_wrong", "correctness"]
    assert figures == {"wrong_refusals": 1, **dict.fromkeys(zeros, 0)}
    assert answer_metrics(Case("?", is_answerable=False), None, []) == {"right_refusals": 1}
    assert answer_metrics(Case("?", is_answerable=False), Reply(LEAVE), []) == {"right_refusals": 0}


@pytest.mark.parametrize(
    ("answer", "phrase", "leads_right", "is_wrong"),
    [
        (reply(f"«{LEAVE}» «{EXPIRY}»", LEAVE, EXPIRY), "27 days", 1, 0),
        (reply(f"«{EXPIRY}» «{LEAVE}»", EXPIRY, LEAVE), "27 days", 0, 0),
        (reply(f"«{EXPIRY} {LEAVE}»", f"{EXPIRY} {LEAVE}"), "27 days", 1, 0),
        (reply(f"«{LEAVE}»", LEAVE), "7 days", 0, 1),
        (reply(LEAVE), "27 days", 0, 0),
        (reply(f"Yes.\n\n#### Staff › Leave\n\n«{LEAVE}»", LEAVE, stance="yes"), "27 days", 1, 0),
        (reply(f"No.\n\n#### Leave\n\n«{EXPIRY}»", EXPIRY, stance="no"), "no leave", 0, 1),
        (reply(f"«The rules are:»\n\n«{LEAVE}»", "The rules are:", LEAVE), "27 days", 1, 0),
        (reply(f"- «{EXPIRY}»\n\n- «{LEAVE}»", EXPIRY, LEAVE), "27 days", 1, 0),
        (reply(f"- «{EXPIRY}»\n\n«{LEAVE}»", EXPIRY, LEAVE), "27 days", 0, 0),
        (reply(f"«{STEPS_SHOWN}»", STEPS), "rm *.log", 1, 0),
        (reply(f"«{TABLE}» |", "Berlin | €160"), "€160", 1, 0),
    ],
)
def test_an_answer_leads_right_if_its_first_cited_block_holds_the_phrase(answer, phrase, leads_right, is_wrong):
    figures = score(answer, "leads_right", "wrong_answers", "correctness", sources=[LEAVE], answers=[phrase])
    assert figures == (leads_right, is_wrong, 1 - is_wrong)


def test_with_no_short_answer_citing_the_evidence_is_right():
    answer = reply(f"«{EXPIRY}» «Each year, employees get 27 days of paid leave.»", EXPIRY, LEAVE)
    for evidence, figures in [(f"{EXPIRY} Ask HR.", (1, 0)), ("paid annual leave", (0, 0)), ("Ask HR.", (0, 1))]:
        assert score(answer, "leads_right", "wrong_answers", evidence=[evidence]) == figures


@pytest.mark.parametrize(("stance", "figures"), [("yes", (1, 0, 1, 0)), ("", (0, 0, 1, 0)), ("no", (0, 1, 0, 1))])
def test_the_opposite_stance_makes_an_answer_wrong_whatever_it_quotes(stance, figures):
    names = "stance_right", "stance_wrong", "leads_right", "wrong_answers"
    assert score(reply(f"«{LEAVE}»", LEAVE, stance=stance), *names, answers=["27 days"], stance="yes") == figures


def test_a_bare_yes_or_no_is_compared_with_the_opening_only():
    text = "There is no limit."
    for opening, correctness in [("No.\n\n", 1), ("No, sorry. ", 1), ("Yes.\n\n", 0), ("", 0)]:
        assert score(reply(opening + text), "correctness", sources=[text], answers=["No"]) == (correctness,)


def test_a_quoted_answer_is_faithful_without_asking_a_model(monkeypatch):
    monkeypatch.delattr(claims, "verify")
    heading = "#### " + " › ".join(["A heading of five words"] * 3)
    answer = reply(
        f"Nein.\n\n{heading}\n\n«{STEPS_SHOWN}»\n\n> «**Warning:** [Stuck? Ask](a.md) <it@example.com>.»\n\n"
        f"It depends.\n\n«{TABLE}» |\n\n"
        f"**The sources seem to disagree.** An older one, dated 1 January 2025, says:\n\n«{LEAVE} {EXPIRY}»",
        *(STEPS, "Warning: Stuck? Ask it@example.com.", "City | Limit\nBerlin | €160", f"{LEAVE} {EXPIRY}"),
        stance="no",
        is_quoted=True,
    )
    assert len(answer.claims) == 7
    assert score(answer, "faithfulness", "citation_precision") == (1, 1)


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("```\nrm -rf /\n```", "rm -rf /tmp/cache"),
        ("```\nstop\nstart\n```", "stop\nwait\nstart"),
        ("The limit is 1.", "The limit is 1.5 metres."),
        ("- bring dogs to the office", "Do not bring dogs to the office."),
    ],
)
def test_a_clipped_or_spliced_quote_is_not_faithful(claim, source):
    assert score(reply(f"«{claim}»", source), "faithfulness", "citation_precision") == (0, 0)


def test_an_uncited_sentence_of_a_language_model_is_a_claim():
    answer = reply(f"Yes.\n\n«{LEAVE}» The canteen serves fish on Fridays.", LEAVE)
    assert score(answer, "faithfulness", "citation_precision") == (0.5, 1)


def test_citations_may_share_a_claim_but_each_must_help():
    both = f"«{LEAVE} {EXPIRY}»"
    assert score(reply(both, [LEAVE, EXPIRY]), "citation_precision") == (1,)
    assert score(reply(both, LEAVE), "citation_precision") == (0,)
    assert score(reply(f"«{LEAVE}»", [LEAVE, "The door is blue."]), "citation_precision") == (0.5,)
