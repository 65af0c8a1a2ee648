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


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Store it at 20 °C.", "Store it at -20 °C."),
        ("Store it at 20 °C.", "Store it at −20 °C."),
        ("Store it at 20 °C.", "Store it at minus twenty °C."),
        ("Store it at 20 °C.", "Store it at 20 °F."),
        ("The balance is $40.", "The balance is -$40."),
        ("The balance is $40.", "The balance is $-40."),
        ("The rate is 2125%.", "The rate is 2.125%."),
        ("The rate is 2125%.", "The rate is 2,125 %."),
        ("It weighs 1250 kg.", "It weighs 1.250 kg."),
        ("It takes 5 hours.", "It takes .5 hours."),
        ("It takes 1.5 hours.", "It takes 1-5 hours."),
        ("It takes 11 hours.", "It takes 1½ hours."),
        ("Install version 12.3.", "Install version 1.2.3."),
        ("The dose is ≥ 5 mg.", "The dose is ≤ 5 mg."),
        ("The dose is >= 5 mg.", "The dose is > 5 mg."),
        ("Use at least 14 characters.", "Use at most 14 characters."),
        ("Use at least 14 characters.", "Use more than 14 characters."),
        ("The minimum length is 14.", "The maximum length is 14."),
        ("Book 5 days or more.", "Book 5 days or fewer."),
        ("Book up to 5 days.", "Book more than 5 days."),
        ("Book no more than 5 days.", "Book more than 5 days."),
        ("Expenses over $500 need approval.", "Expenses under $500 need approval."),
        ("Stay at most 3 days.", "Stay at least 3 days."),
        ("Claim within 30 days.", "Claim after 30 days."),
        ("Apply before March 31.", "Apply after March 31."),
        ("Ask 2 weeks before the trip.", "Ask 2 weeks after the trip."),
        ("Stop the service before you migrate.", "Before you stop the service, migrate."),
        ("Staff get more leave than interns.", "Staff get less leave than interns."),
        ("Staff get more leave than interns.", "Interns get more leave than staff."),
        ("Guests may park.", "No guests may park."),
        ("Enter with a badge.", "Enter without a badge."),
        ("Split it into two periods.", "Split it into three periods."),
        ("Bußgelder werden erstattet.", "Bußgelder werden nicht erstattet."),
    ],
)
def test_a_sign_a_point_a_comparison_or_a_negation_makes_another_fact(one, other):
    assert facts.mismatch(one, other)
    assert facts.mismatch(other, one)
    assert not facts.mismatch(other, other)


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("Store it at minus 20 °C.", "Store it at –20°C."),
        ("It takes up to 10 days.", "It takes 5-10 days."),
        ("It takes 5 to 10 days.", "It takes 5 -10 days."),
        ("It is open until 5pm.", "It is open 9am-5pm."),
        ("Sales fell by 5%.", "Change in sales: -5%."),
        ("The result was -1,200.", "Result: (1,200)"),
        ("It takes 1.5 hours.", "It takes 1½ hours."),
        ("It costs 1,200.50.", "It costs 1.200,5."),
        ("It costs 100000.", "It costs 1,00,000."),
        ("You can carry over 5 days.", "You can carry over up to 5 days."),
        ("Book no more than 5 days.", "Book up to 5 days."),
        ("You may not book more than 5 days.", "You may book at most 5 days."),
        ("Use 14 characters or more.", "Use ≥ 14 characters."),
        ("Migrate after you stop the service.", "Stop the service before you migrate."),
        ("Do not migrate before you stop the service.", "Migrate after you stop the service."),
        ("Interns get less leave than staff.", "Staff get more leave than interns."),
        ("A code is not required for the wiki.", "A code is optional for the wiki."),
        ("You pay for what you use.", "You pay for what you use, with no contract."),
        ("You cannot enter without a badge.", "You can enter with a badge."),
        ("Logs are deleted after 30 days.", "Logs are kept for up to 30 days."),
        ("Ask at least 8 weeks before it.", "Ask no later than 8 weeks before it."),
        ("There are two plans.", "The plans are Basic and Plus."),
    ],
)
def test_another_way_to_write_a_fact_is_no_mismatch(claim, evidence):
    assert facts.mismatch(claim, evidence) == ""


def test_the_reason_gives_the_source_s_own_bound():
    assert facts.mismatch("Use at most 14 days.", "Use at least 14 days.") == "The source says “at least 14 days”."


def test_labels_and_figures_of_other_things_do_not_differ():
    assert facts.differ("The car park has 18 spaces.", "The car park has 40 spaces.")
    assert facts.differ("Book at least 5 days.", "Book at most 5 days.")
    assert not facts.differ("3. Post updates hourly.", "Post updates hourly in a SEV-1.")
    assert not facts.differ("The car park has 18 spaces.", "The car park has 2 levels.")
    assert not facts.differ("We value openness, not just in code.", "We value openness.")
