import pytest

from knowledge.retrieval.deduplication import deduplicate
from tests.support.passages import passage

TEXT = """Samples arrive by courier each morning, are logged at the front desk, and go straight into the large freezer
behind the second door, where a technician checks their labels against that day's list from the clinic. Keep them {}."""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("at 20 °C", "at -20 °C"),
        ("at 20 °C", "at −20 °C"),
        ("for 1.5 hours", "for 1-5 hours"),
        ("for 3 days", "for 3 weeks"),
        ("for three days", "for four days"),
        ("at ≥ 5 °C", "at ≤ 5 °C"),
        ("for at least 3 days", "for at most 3 days"),
        ("before noon", "after noon"),
        ("with a lid", "without a lid"),
    ],
)
def test_passages_that_differ_in_a_fact_both_stay(one, other):
    first, copy, second = (passage(TEXT.format(each)) for each in (one, f"cold, {one}", other))
    assert deduplicate([first, copy, second]) == [first, second]
