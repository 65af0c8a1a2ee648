import pytest

from chat.checking.rewordings import have_same_facts, is_rewording
from chat.text.questions import question_key

LEAVE = "How many days of leave do I get after six years?"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (LEAVE, "how many days of leave do i get after 6 years, please"),
        ("What is the limit?", "What’s the limit?"),
        ("What is the limit?", "whats the limit"),
        ("Why can't I sign in?", "Why cant I sign in"),
        ("Is -20 °C safe?", "Is −20°C safe?"),
        ("Who signs a part-time contract?", "Who signs a part time contract?"),
    ],
)
def test_spelling_does_not_change_the_key(one, other):
    assert question_key(one) == question_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (LEAVE, "After 6 years, how many days of leave do I get?"),
        (LEAVE, "How many leave days do I get after six years?"),
        ("How long is maternity leave?", "What is the length of maternity leave?"),
        ("Where can visitors park?", "Where can guests park?"),
    ],
)
def test_rewordings_match(one, other):
    assert have_same_facts(one, other)
    assert is_rewording(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (LEAVE, LEAVE.replace("six", "five")),
        (LEAVE, LEAVE.replace("years", "months")),
        (LEAVE, LEAVE.replace("after", "before")),
        (LEAVE, LEAVE.replace("leave", "sick leave")),
        (LEAVE, LEAVE.replace("do I", "do contractors")),
        (LEAVE, LEAVE.replace("get", "not get")),
        (LEAVE, f"{LEAVE} And pay?"),
        ("Is -20 °C safe?", "Is 20 °C safe?"),
        ("Is 1.5 hours enough?", "Is 1-5 hours enough?"),
        ("Is a score ≥ 5 a pass?", "Is a score ≤ 5 a pass?"),
        ("Do we support Python 3.10?", "Do we support Python 3.1?"),
        ("Do we use C?", "Do we use C++?"),
        ("What does -f do?", "What does f do?"),
        ("What does plan A cover?", "What does a plan cover?"),
        ("What is the limit in Austria?", "what is the limit in australia"),
        ("How do I restore orders_db?", "How do I restore orders_db2?"),
        ("How do I copy from staging to production?", "How do I copy from production to staging?"),
        ("Who approves my expenses?", "Who approved my expenses?"),
        ("Can I work from home?", "Must I work from home?"),
        ("Сколько дней отпуска?", "Сколько дней больничного?"),
    ],
)
def test_other_questions_never_match(one, other):
    assert question_key(one) != question_key(other)
    assert not (have_same_facts(one, other) and is_rewording(one, other))
