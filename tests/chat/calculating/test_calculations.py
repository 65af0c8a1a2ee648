import json
import re

import pytest

from chat.models import Answer
from knowledge.readers.audiences import Audience
from tests.support.documents import LEAVE_ANSWER, narrow, publish
from tests.support.endpoint import FINISH

ORDERS = """Order no;Placed;Customer;City;Status;Qty;Amount (EUR);Rush
A-101;03.01.2025;Ostwind GmbH;Bremen;Shipped;4;1.200,50;yes
A-102;17.01.2025;Lumen Ltd;Leeds;Cancelled;1;80,00;no
A-103;02.02.2025;Ostwind GmbH;Bremen;Shipped;10;3.000,00;no
A-104;20.02.2025;Piazza Srl;Turin;Open;2;450,25;no
A-105;01.03.2025;Lumen Ltd;Leeds;Shipped;7;2.100,00;yes
A-106;15.03.2025;Piazza Srl;Turin;Cancelled;3;;no
A-107;31.03.2025;Lumen Ltd;Leeds;Open;5;900,00;no
A-108;01.04.2025;Lumen Ltd;Leeds;Shipped;6;269,25;yes
Total;;;;;38;8.000,00;
"""
FIGURES = {
    "What do all the orders add up to?": "€8,000.00",
    "How many orders are there?": "8",
    "How many orders were cancelled?": "2",
    "How many orders were called off?": "2",
    "how many orders are not shipped": "4",
    "How many orders went to Leeds or Turin?": "6",
    "How many orders went to Leeds or Turin in March 2025?": "3",
    "How much did Ostwind spend?": "€4,200.50",
    "total amount of shipped orders in Leeds": "€2,369.25",
    "What is the average amount in Turin?": "€450.25",
    "median quantity": "4.50",
    "How many units did Lumen order?": "19",
    "How many orders are over €1,000?": "3",
    "How many orders are for 900 euros or more?": "4",
    "How many orders have a quantity between 2 and 5?": "4",
    "How many orders were placed in March 2025?": "3",
    "How many orders were placed in February?": "2",
    "How many orders were placed before March 2025?": "4",
    "How many orders were placed after 15 March 2025?": "2",
    "total amount in Q2 2025": "€269.25",
    "How many orders have no amount?": "1",
    "How many rush orders are there?": "3",
    "How many different customers are there?": "3",
    "What percentage of orders are open?": "25%",
    "What is the status of A-104?": "Open",
    "Who placed order A-105?": "Lumen Ltd",
    "Which order is the biggest by amount?": "A-103",
    "Which order has the second highest amount?": "A-105",
    "What is the lowest amount?": "80,00",
    "Which is the most recent order?": "A-108",
    "Which city has the most orders?": "Leeds",
    "Which customer has the highest total amount?": "Ostwind GmbH",
    "What is the difference in amount between Bremen and Turin?": "€3,750.25",
}
UNMAPPED = {
    "How many orders are open or from Lumen?": "cannot join",
    "How many orders were placed in January and March 2025?": "cannot join",
    "How many orders went to Paris?": "Paris",
    "How many orders were refunded in March 2025?": "refunded",
    "What is the total VAT on the orders?": "VAT",
    "How many consecutive orders were shipped?": "consecutive",
}


@pytest.fixture
def orders(database):
    return publish("orders.csv", ORDERS.encode())


def test_the_figure_comes_first_and_is_over_every_row(ask, orders, leave):
    replies = {question: ask(question) for question in FIGURES}
    leads = {question: re.match(r"\*\*(.*?)\*\*|", reply["answer"])[1] for question, reply in replies.items()}
    assert leads == FIGURES
    assert {reply["kind"] for reply in replies.values()} == {"calculation"}
    text = orders.live_extraction.text
    assert all(reply["citations"] and reply["citations"][0]["quote"] in text for reply in replies.values())


def test_the_reading_is_given_in_words_and_the_citation_opens_those_rows(ask, orders, eli):
    reply = ask("What is the total amount of cancelled orders?")
    assert reply["answer"] == (
        "**€80.00** [1]\n\nSum of Amount (EUR) where Status is Cancelled: 2 rows of 8 in Orders. "
        "1 of them has no value there. Its total row is left out. [1]"
    )
    assert re.findall(r"A-1\d\d", eli.get(reply["citations"][0]["url"]).text) == ["A-102", "A-106"]


def test_what_cannot_be_mapped_is_refused_by_name_and_no_row_is_quoted(ask, orders):
    for question, word in UNMAPPED.items():
        reply = ask(question)
        assert (reply["outcome"], reply["citations"]) == ("not_found", []), question
        assert word in reply["notice"] and "Amount (EUR)" in reply["notice"]
    assert ask("Wie viele Orders gingen insgesamt nach Bremen?")["outcome"] == "not_found"


def test_groups_and_series_come_with_a_table_and_a_chart(orders, eli):
    chat = eli.converse("total amount per month")
    assert Answer.objects.get().text.replace("\\", "").startswith("**2025-01** (€1,280.50), **2025-02** (€3,450.25), ")
    assert Answer.objects.get().chart[1:] == [
        [
            ["2025-01", 1280.5, "€1,280.50"],
            ["2025-02", 3450.25, "€3,450.25"],
            ["2025-03", 3000.0, "€3,000.00"],
            ["2025-04", 269.25, "€269.25"],
        ],
        True,
    ]
    page = eli.get(chat["url"]).text
    assert page.count("<rect") == 4 and "<td>€3,450.25</td>" in page


def test_a_follow_up_changes_one_condition(orders, eli):
    chat = eli.converse("How many orders went to Leeds?")
    eli.converse("And Turin?", chat["conversation"])
    assert Answer.objects.latest("created_at").text.startswith("**2** [1]\n\nNumber of rows where City is Turin")


def test_a_question_about_a_rule_is_not_calculated_from_records(ask, leave):
    publish("leave taken.csv", b"Employee,Leave,Days\nAda,Annual,3\nBo,Annual,4\nCy,Sick,2\nDi,Annual,9\n")
    assert ask()["answer"] == LEAVE_ANSWER
    assert ask("How many days of annual leave do I get?")["answer"] == LEAVE_ANSWER


def test_two_tables_that_fit_alike_are_asked_about(ask):
    for region in ("north", "south"):
        publish(f"{region}.csv", ORDERS.encode())
    assert "Several tables fit" in ask("How many orders were cancelled?")["notice"]
    assert ask("How many orders in @north.csv were cancelled?")["answer"].startswith("**2**")


def test_currencies_are_not_added_to_each_other(ask):
    publish("fees.csv", "Vendor,Fee\nAlda,$100\nBrix,€200\nCorm,$300\n".encode())
    assert "mixes currencies" in ask("What is the total fee?")["notice"]


def test_cells_stay_text(ask, eli):
    publish("parts.csv", b"Part,Bin,Qty\n<b>[7] *bolt*</b>,B1,5\nnut,B2,3\nwasher,B3,1\n")
    chat = eli.converse("Which part has the highest qty?")
    assert "&lt;b&gt;[7] *bolt*&lt;/b&gt;" in chat["frames"][-1]["html"]


def test_a_closed_table_is_neither_calculated_nor_named(ask, orders, people, eli):
    url = ask("How many orders were cancelled?")["citations"][0]["url"]
    narrow(orders, Audience(users=[people.hana]))
    reply = ask("How many orders were cancelled?")
    assert (reply["outcome"], reply["notice"], eli.get(url).status_code) == ("not_found", "", 404)


@pytest.mark.parametrize(("city", "lead"), [("bremen", "**2** [1]"), ("Bremen') OR 1=1 --", "I could not")])
def test_a_language_model_may_supply_the_query_but_only_with_the_tables_own_values(ask, orders, endpoint, city, lead):
    query = {"answerable": True, "aggregate": "count", "filters": [{"column": "City", "values": [city]}]}
    endpoint.will([json.dumps(query), FINISH])
    assert ask("How many orders went to the Weser?")["answer"].startswith(lead)


def test_a_size_does_not_take_the_currency_of_its_tables_note(ask):
    table = "| Unit | Area m2 | Rent |\n|---|---|---|\n| North | 120 | 900 |\n| South | 85 | 640 |\n"
    publish("rents.md", f"# Units\n\nAll amounts in GBP\n\n{table}")
    leads = [ask(f"What is the total {each} of the units?")["answer"].split()[0] for each in ("area", "rent")]
    assert leads == ["**205**", "**£1,540**"]
