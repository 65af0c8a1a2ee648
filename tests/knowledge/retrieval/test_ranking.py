"""Each technique, against the same search without it."""

import pytest

from knowledge.actions.collections import ensure_collection
from knowledge.admin.embedding_models import language_offer
from knowledge.models import Collection
from knowledge.retrieval.conversations import Dialogue
from knowledge.retrieval.followups import Message
from knowledge.retrieval.options import Options
from knowledge.retrieval.query_decomposition import separate_questions, sides_compared
from knowledge.retrieval.search import Trace, search
from knowledge.text.acronyms import acronyms_in
from knowledge.text.languages import language_of
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from ragsite.inference.rerankers import LocalReranker
from tests.support.documents import LEAVE, PARKING, found, publish


def traced(query, reader=OPERATOR, k=5, **options):
    trace = Trace()
    return search(reader, query, k, options=Options(**options), trace=trace), trace


def styled(**fields):
    Collection.objects.filter(pk=ensure_collection(OPERATOR).pk).update(**fields)


def test_typos_and_acronyms_are_mended_only_from_what_the_reader_may_see(people):
    publish("a.md", "The pension plan is run by Standard Mutual. Ask about paid time off (PTO).")
    publish("b.md", "Project Zanzibar is our big hairy goal (BHG).", "Board")
    for question, reader, notes in [
        ("who runs the pention", people.eli, ["Read as: who runs the pension"]),
        ("who runs the pensions mansion", people.eli, []),
        ("my pto", people.eli, ["Read as: my pto (paid time off)"]),
        ("paid time off", people.eli, ["Read as: paid time off (PTO)"]),
        ("zanzibra BHG", people.admin, ["Read as: zanzibar BHG (big hairy goal)"]),
        ("zanzibra BHG", people.eli, []),
    ]:
        assert traced(question, reader)[1].notes == notes


def test_acronyms_must_match_their_initials():
    text = "The Head of Sales (HoS), the EAP (Employee Assistance Program) and our office (NYC)."
    assert acronyms_in(text) == {"HoS": "Head of Sales", "EAP": "Employee Assistance Program"}


def test_copies_collapse_but_a_different_figure_stays(database):
    for name, text in [("a.md", PARKING), ("b.md", PARKING + " "), ("c.md", PARKING.replace("18", "40"))]:
        publish(name, text)
    assert [found("parking").count(figure) for figure in ("18", "40")] == [1, 1]
    assert found("parking", deduplication=False).count("18") == 2


def test_steps_that_run_on_come_whole(database):
    styled(chunk_tokens=30)
    steps = "\n".join(
        f"{number}. Turn the {name} valve a quarter turn to the left." for number, name in enumerate("ABCDEF", 1)
    )
    text = publish(
        "boiler.md", f"# Boiler\n\nTo restart the boiler:\n\n{steps}\n\n# Lifts\n\nCall us."
    ).live_extraction.text
    [whole], _ = traced("restart the boiler", k=1)
    assert whole.body == text[whole.start : whole.end] == f"To restart the boiler:\n\n{steps}"
    assert "6. Turn" not in traced("restart the boiler", k=1, context_expansion=False)[0][0].body
    assert found("restart the boiler").count("3. Turn") == 1


def test_the_long_preset_matches_small_chunks_and_returns_their_section(database):
    styled(style="long")
    section = " ".join(
        f"Clause {number} covers the upkeep of building {number} and its grounds." for number in range(25)
    )
    document = publish("lease.md", f"# Lease\n\n## Upkeep\n\n{section}\n\n## Rent\n\nIt is due monthly.")
    assert document.live_extraction.chunk_count > 4
    assert [passage.body for passage in traced("building 13")[0]] == [section, "It is due monthly."]


def test_the_faq_preset_keeps_each_answer_with_its_question(database):
    styled(style="faq")
    publish("faq.txt", "Can I bring a dog?\nYes, on Fridays.\n\nIs there a gym?\n\nNo. We pay for a pass.")
    [best], _ = traced("pets at work", k=1)
    assert (best.headings[-1], best.body) == ("Can I bring a dog?", "Yes, on Fridays.")


def test_a_document_that_the_best_passage_names_comes_along(people):
    publish("grants.md", "# Research grants\n\nTravel for research grants is paid from the Halvorsen Fund.")
    publish("fund.md", "# Halvorsen Fund\n\nMira Osei signs for it.")
    for number in range(6):
        publish(
            f"{number}.md", f"# Note {number}\n\nTeam {number} approves travel and research spending of type {number}."
        )
    question = "Who approves the money that pays for travel on research grants?"
    named, unnamed = ([each.filename for each in traced(question, k=8, title_mentions=on)[0]] for on in (True, False))
    assert named.index("fund.md") < unnamed.index("fund.md")
    publish("other.md", "# Halvorsen Fund\n\nIt holds zanzibar shares.", "Board")
    assert "zanzibar" not in found(question, people.eli)


def test_with_english_models_keywords_lead_in_other_languages(database):
    publish("leave.md", LEAVE)
    assert language_offer() is None
    publish("a.txt", "员工每年享有二十天带薪年假，未休的年假在三月底失效。")
    publish("b.txt", "公司的停车场共有十八个车位，自行车请停放在地下室。")
    (best, *_), trace = traced("停车场有多少车位")
    assert (best.filename, best.scores.rerank, "keywords lead" in trace.notes[0]) == ("b.txt", None, True)
    assert traced("annual leave")[0][0].scores.rerank is not None
    assert language_offer()["count"] == 2


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (LEAVE, "en"),
        (
            "Wer länger als drei Tage krank ist, muss sich bei der Personalabteilung melden "
            "und eine ärztliche Bescheinigung vorlegen, die nicht älter als eine Woche sein darf.",
            "de",
        ),
        ("Name | Ort\nZoë | Köln", ""),
        ("12 34", ""),
    ],
)
def test_languages(text, language):
    assert language_of(text) == language


def test_a_new_topic_is_searched_as_if_there_were_no_history_and_a_related_one_is_not(database):
    publish("leave.md", LEAVE)
    publish("parking.md", PARKING)
    history = [Message("user", "How much annual leave do I get?"), Message("assistant", "27 days.")]
    for question, is_new in [("Where do bikes go?", True), ("When is a doctor's note needed for sick leave?", False)]:
        alone, after = (
            [(each.chunk_id, round(each.scores.vector, 4), each.scores.keyword) for each in traced(query)[0]]
            for query in (question, Dialogue(question, history).query())
        )
        assert (alone == after) is is_new


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("What is the hotel limit, and who books flights?", ["What is the hotel limit", "who books flights?"]),
        ("Is there a gym? When does it open?", ["Is there a gym?", "Regarding gym, when does it open?"]),
        ("What are the terms and conditions?", []),
        ("How much and how often do I pay in?", []),
        ("What are the rules on who can travel and when they must book?", []),
        ("What lies between Lyon and Leeds?", []),
        ("I moved house. Who do I tell?", []),
    ],
)
def test_separate_questions_come_apart(question, parts):
    assert (separate_questions(question), sides_compared(question)) == (parts, [])


def test_each_side_of_a_comparison_finds_its_own_passage(database):
    for city, hours, fee in [("Lyon", "9 to 5", "€4"), ("Leeds", "8 to 9", "€6")]:
        publish(f"{city} hours.txt", f"The {city} office's opening hours are {hours}; it is open late on Fridays.")
        publish(f"{city} parking.txt", f"Parking at the {city} office costs {fee} a day.")
    for question, topic in [
        ("Do Lyon and Leeds have the same hours?", "hours"),
        ("Are both Lyon and Leeds open late?", "hours"),
        ("Which has cheaper parking, Lyon or Leeds?", "parking"),
        ("What is the difference between parking in Lyon and parking in Leeds?", "parking"),
    ]:
        best = [traced(part)[0][0].filename for part in sides_compared(question)]
        assert best == [f"Lyon {topic}.txt", f"Leeds {topic}.txt"], question


@pytest.mark.parametrize("values", [{"speed": 1}, {"reranked": "2.5"}, {"vector_weight": "nan"}, {"hyde": "maybe"}])
def test_a_wrong_option_is_refused(values):
    with pytest.raises(UserError, match=next(iter(values))):
        Options.of(values)


def test_the_cascade_spares_the_reranker_and_keeps_the_answer(database, monkeypatch):
    rooms = "\n\n".join(f"## Room {number}\n\nIt has {number} chairs and a table." for number in range(40))
    publish("rooms.md", f"{rooms}\n\n## Attic\n\nBroken chairs are repaired by the caretaker.")
    question, read, score = "Who mends a broken chair?", [], LocalReranker.score
    exact = search(OPERATOR, question, 3, options=Options(cascade_candidates=100))
    monkeypatch.setattr(LocalReranker, "score", lambda *call: read.append(len(call[2])) or score(*call))
    cascaded = search(OPERATOR, question, 3)
    assert read == [Options.reranked, Options.cascade_candidates]
    assert "caretaker" in cascaded[0].text
    assert cascaded[0].scores.rerank == exact[0].scores.rerank
