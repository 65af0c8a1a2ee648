import pytest

from chat.text.cases import Case


@pytest.mark.parametrize(
    ("answer", "text", "is_held"),
    [
        ("27 days", "You get **27 Days** a year. [1]", True),
        ("7 days", "You get 27 days.", False),
        ("5", "It takes 1.5 hours.", False),
        ("5", "Keep it at -5 degrees.", False),
        ("-5", "Keep it at \u22125 degrees.", True),
        ("5 days", "It takes 3-5 days.", True),
        ("1500", "Up to €1,500.", True),
        ("pay", "Ask the payroll team.", False),
        ("2", "1. Call the desk.\n2. Wait. [2]", False),
        ("the leave form first", "Fill in the [leave form](https://example.com/a) first.", True),
        ("example.com/a", "Fill in the [leave form](https://example.com/a) first.", True),
        ("run db_sync --all", "Run `db\\_sync --all`.", True),
        ("Berlin 160", "| City | Limit |\n| --- | --- |\n| Berlin | 160 [1] |", True),
        ("年假", "员工每年有带薪年假。", True),
        ("?", "Why?", False),
    ],
)
def test_an_answer_is_found_as_whole_words_and_numbers(answer, text, is_held):
    assert Case("?", answers=[answer]).is_answered_by(text) is is_held


@pytest.mark.parametrize(
    ("answers", "is_held"),
    [([], True), (["No"], True), (["Staff may not bring their dogs to the office."], True), (["cats"], False)],
)
def test_evidence_stands_in_where_no_answer_is_short(answers, is_held):
    case = Case("?", answers=answers, evidence=["Something else", "dogs stay at home"])
    assert case.is_answered_by("Dogs stay at home.") is is_held
    assert not case.is_answered_by("There is no parking.")
