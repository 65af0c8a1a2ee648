"""Which differences between two sources are disagreements, by the real models."""

import datetime

import pytest

from chat.checking.conflicts import find_conflict
from chat.writers.protocol import WriterInput
from tests.support.passages import passage

SHIPMENTS, LIMITS = "Shipment | Port | Weight | Sent\n", "City | Hotel limit\n"
LOADS = "Port | Weight | Sent\n"


def conflict(question, *sources):
    passages = [passage(body, title=title) for title, body in sources]
    return find_conflict(WriterInput(question, question, [], passages), datetime.date(2026, 1, 1))


@pytest.mark.parametrize(
    ("question", "one", "other"),
    [
        ("What is the hotel limit in Oslo?", f"{LIMITS}Oslo | €130\nRome | €90", f"{LIMITS}Oslo | €160\nRome | €90"),
        ("When are receipts due?", "Submit receipts within 30 days.", "Receipts must be submitted within 60 days."),
        ("How cold is the freezer kept?", "Keep the freezer at -20 °C.", "Keep the freezer at 20 °C."),
        ("Is alcohol repaid?", "Alcohol is repaid.", "Alcohol is not repaid."),
        ("When do unused days expire?", "Unused days expire on 31 March.", "Unused days expire on 30 June."),
    ],
)
def test_two_answers_to_one_question_disagree(database, question, one, other):
    found = conflict(question, ("Expense policy", one), ("Finance memo", other))
    assert (found.leading.text in one, found.other.text in other) == (True, True)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"{SHIPMENTS}SHP-101 | Oslo | 120 kg | 2025-01-04", f"{SHIPMENTS}SHP-207 | Oslo | 340 kg | 2025-01-04"),
        (f"{SHIPMENTS}1 | Oslo | 120 kg | 2025-01-04", f"{SHIPMENTS}1 | Bergen | 340 kg | 2025-01-04"),
        (f"{SHIPMENTS}4410 | Oslo | 120 kg | 2025-01-04", f"{SHIPMENTS}4527 | Oslo | 340 kg | 2025-01-04"),
        (f"{LOADS}Oslo | 120 kg | 2025-01-04", f"{LOADS}Oslo | 340 kg | 2025-02-11"),
        ("Port | Weight\nOslo | 120 kg\nOslo | 75 kg", "Port | Weight\nOslo | 340 kg"),
        ("SHP-101 | Oslo | 120 kg\nSHP-102 | Rome | 5 kg", "SHP-207 | Oslo | 340 kg\nSHP-208 | Rome | 9 kg"),
        ("Shipment SHP-101 to Oslo weighs 120 kg.", "Shipment SHP-207 to Oslo weighs 340 kg."),
    ],
)
def test_other_records_do_not_disagree(database, one, other):
    assert conflict("What is the weight of the shipment to Oslo?", ("Export", one), ("Export", other)) is None


@pytest.mark.parametrize(
    ("question", "one", "other"),
    [
        (
            "How many holidays?",
            ("US employees", "You get 10 holidays."),
            ("Canadian employees", "You get 12 holidays."),
        ),
        ("How long are logs kept?", ("Staging", "Logs are kept 7 days."), ("Production", "Logs are kept 90 days.")),
        ("How many holidays?", ("Policy", "Managers get 30 holidays."), ("Memo", "Interns get 12 holidays.")),
        ("What is the limit?", ("Policy", "The hotel limit is €130."), ("Memo", "The hotel limit in Oslo is €160.")),
        (
            "What is the daily limit?",
            ("Policy", "The daily meal limit is €40."),
            ("Memo", "The daily taxi limit is €60."),
        ),
    ],
)
def test_rules_for_other_places_people_systems_or_things_do_not_disagree(database, question, one, other):
    assert conflict(question, one, other) is None
