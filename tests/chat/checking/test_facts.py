import pytest

from chat.checking import facts


@pytest.mark.parametrize(
    ("claim", "evidence", "fault"),
    [
        ("You get 27 days.", "Staff get twenty-seven days.", ""),
        ("The limit is €1,200.", "The limit is 1.200 euros.", ""),
        ("It costs $2.5 million.", "It costs $2,500,000.", ""),
        ("Notice is one month.", "Notice is a month.", ""),
        ("It opens at 9am.", "It opens at 9:00 a.m.", ""),
        ("One of the managers signs.", "The manager signs.", ""),
        ("They expire on March 31st.", "They expire on 31 March.", ""),
        ("It starts on 5 January.", "Start: 2026-01-05", ""),
        ("No, dogs are not allowed.", "Dogs aren’t allowed.", ""),
        ("Parking is repaid.", "Parking is repaid, but fines are not repaid.", ""),
        ("You get 30 days.", "Staff get 27 days.", "30 days"),
        ("You get 27 weeks.", "Staff get 27 days.", "27 weeks"),
        ("The limit is $160.", "The limit is €160.", "$160"),
        ("It takes 5 hours.", "It takes 2.5 hours.", "5 hours"),
        ("It closes at 7am.", "It closes at 7pm.", "7am"),
        ("They expire on 31 May.", "They expire on 31 March.", "31 May"),
        ("It ends on 1 June.", "It runs from 1 May to 30 June.", "1 June"),
        ("We meet on Friday.", "We meet on Mondays.", "Friday"),
        ("Alcohol is repaid.", "Alcohol is not repaid.", "opposite"),
        ("You can’t carry days over.", "You can carry days over.", "opposite"),
    ],
)
def test_numbers_dates_and_negation(claim, evidence, fault):
    reason = facts.mismatch(claim, evidence)
    assert fault in reason if fault else reason == ""


def test_names():
    evidence = "Ask Maria Lind at the Service Desk."
    assert facts.unknown_names("Write to Maria at the SD on Monday, as I said.", evidence) == []
    assert facts.unknown_names("Write to Maria Berg.", evidence) == ["Berg"]


def test_what_counts_as_differing():
    assert facts.differ("The limit is €130.", "The limit is €160, or €210 in a capital.")
    assert not facts.differ("The limit is €160.", "The limit is €160, or €210 in a capital.")
    assert not facts.differ("Claim within 30 days.", "Claim up to €50.")
