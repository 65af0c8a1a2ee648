import pytest

from chat.answering.evidence import choose_sources
from knowledge.actions.purging import purge_documents
from knowledge.index import segments
from knowledge.models import Chunk, Document, Postings
from knowledge.retrieval import search as searching
from knowledge.retrieval.conversations import Dialogue
from knowledge.retrieval.followups import Message
from knowledge.retrieval.options import Options
from knowledge.retrieval.search import search
from knowledge.text.terms import as_tsvector, terms_of
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import publish, run_jobs

pytestmark = pytest.mark.usefixtures("database")


def paths(query, reader=OPERATOR, **options):
    found = search(reader, query, 10, options=Options(**options))
    return list(dict.fromkeys(each.path for each in found if not each.is_sibling))


def contract(days, opening=""):
    return f"# Supply contract\n\n{opening}\n\n## Ending\n\nEither party may cancel with {days} days of notice."


def test_a_party_picks_its_contract_from_the_file_name_the_folder_or_the_opening(monkeypatch):
    monkeypatch.setattr(searching, "CANDIDATES", 2)  # As if there were more contracts than candidates.
    publish("Abernathy.md", contract(10))
    publish("Quillon_signed.md", contract(20))
    publish("mbeki/b.md", contract(30))
    publish("c.md", contract(40, "Made with Redwood Trading."))
    for party, path, days in [
        ("Quillon", "Quillon_signed.md", 20),
        ("mbeki", "mbeki/b.md", 30),
        ("Redwood", "c.md", 40),
    ]:
        passages = search(OPERATOR, f"With how much notice can we cancel the {party} contract?", 5)
        assert {each.path for each in choose_sources(passages)} == {path}
        assert f"{days} days" in passages[0].text
        assert passages[0].place == f"{party} Supply contract > Ending"


def test_the_company_and_the_year_pick_a_report_and_a_comparison_keeps_both():
    for number, (company, year) in enumerate([("Norvik", 2022), ("Norvik", 2023), ("Norvik", 2024), ("Tessel", 2023)]):
        publish(
            f"{company}/{year}.md", f"# Annual report\n\nRevenue was {number + 5} million, more than in {year - 1}."
        )
    # The next year's report speaks of 2023 too.
    assert paths("What was Norvik's revenue in 2023?") == ["Norvik/2023.md", "Norvik/2024.md"]
    assert set(paths("Revenue of Norvik and Tessel in 2023")[:2]) == {"Norvik/2023.md", "Tessel/2023.md"}
    assert len(paths("What was Norvik's revenue in 2023?", lookups=False)) == 4
    history = [Message("user", "What was Norvik's revenue in 2023?"), Message("assistant", "6 million.")]
    assert paths(Dialogue("And in 2024?", history).query())[0] == "Norvik/2024.md"


def test_siblings_rank_last_and_a_year_in_passing_picks_nothing():
    for year in (2023, 2024, 2025):
        publish(f"{year}.md", f"# Travel policy {year}\n\nHotels may cost {year - 1900} euros.")
    found = search(OPERATOR, "What could hotels cost in 2024?", 3)
    assert [(each.path == "2024.md", each.is_sibling) for each in found] == [(True, False), *[(False, True)] * 2]
    assert found[0].scores.final > found[1].scores.final >= found[2].scores.final
    for question in ("I joined in 2024. What may hotels cost?", "What may hotels cost for staff here since 2024?"):
        assert len(paths(question)) == 3


def test_a_name_leaves_the_general_document_and_those_of_other_forms():
    publish("travel-spain.md", "# Travel policy, Spain\n\nHotels may cost 90 euros.")
    publish("travel-japan.md", "# Travel policy, Japan\n\nHotels may cost 150 euros.")
    publish("travel.md", "# Travel policy\n\nBook hotels through the portal.")
    publish("cards.md", "# Card policy\n\nPay for hotels with the company card.")
    assert set(paths("How do I get a hotel in Spain?")) == {"travel-spain.md", "travel.md", "cards.md"}
    assert len(paths("What does the travel policy say about hotels?")) == 4


def test_a_file_name_or_folder_alone_finds_its_document():
    publish("finance/Q3 review.md", "# Minutes\n\nTwo hires were put off.")
    publish("board/notes.md", "# Notes\n\nThe Q3 review is late, and the review of Q3 is short.")
    for query in ("Q3 review", "q3 review.md", "finance/Q3 review.md", "finance"):
        assert paths(query)[0] == "finance/Q3 review.md", query


def test_an_alert_in_a_pasted_line_finds_its_runbook():
    publish("a.md", "# KubePodCrashLooping\n\nRead the last log.")
    publish("b.md", "# KubePodNotReady\n\nA pod in the namespace is firing a warning. See KubePodCrashLooping.")
    assert paths("[FIRING] alertname=KubePodCrashLooping namespace=pay pod=api-7f9c severity=warning")[0] == "a.md"
    assert paths("pod not ready")[0] == "b.md"


def test_a_section_is_found_before_its_mirror_and_before_a_mention():
    publish("a.md", "# Rules\n\n## 4.2 Post\n\nParcels go to reception, as section 2.4 says of bicycles.")
    publish("b.md", "# Rules\n\n## 2.4 Yard\n\nBicycles go behind the canteen.")
    assert [paths(f"What does section {number} say?")[0] for number in ("2.4", "4.2")] == ["b.md", "a.md"]


def test_keywords_lead_for_a_question_in_a_script_that_the_models_do_not_know():
    words = {"a.txt": "माल", "b.txt": "मेल", "c.txt": "मील"}
    for path, word in words.items():
        publish(path, f"{word} के सवाल दफ़्तर में पूछें।")
    assert [paths(word)[0] for word in words.values()] == list(words)
    assert len(paths("सवाल")) == 3


def test_a_closed_documents_names_change_nothing(people):
    publish("Quillon.md", contract(20))
    publish("Mbeki.md", contract(30))
    questions = ["notice in the Quillon contract", "notice in the Zanzibar contract", "zanzibat 10.2.3.4"]
    before = [search(people.eli, question, 5) for question in questions]
    publish("Zanzibar/Quillon.md", contract(40, "At 10.2.3.4."), "Board")
    assert [search(people.eli, question, 5) for question in questions] == before


def test_a_purge_erases_a_documents_names(monkeypatch):
    monkeypatch.setattr(segments, "MAX_LOOSE_CHUNKS", 0)
    document = publish("Zanzibar.md", contract(20))
    segments.pack_loose_extractions()
    assert Postings.objects.filter(term="@zanzibar").exists()
    purge_documents(OPERATOR, Document.objects.filter(pk=document.pk))
    run_jobs()
    assert not Postings.objects.filter(term__contains="zanzibar").exists()


def test_passages_that_were_indexed_with_plain_terms_alone_are_still_found():
    texts = {
        "TS-999": "Order TS-999 early.",
        "DiskFull": "On DiskFull, call.",
        "출장비는": "출장비는 신청",
        "कार्य": "कार्य करें",
    }
    for number, text in enumerate(texts.values()):
        publish(f"{number}.txt", text)
    for chunk in Chunk.objects.all():
        Chunk.objects.filter(pk=chunk.pk).update(terms=as_tsvector(terms_of(chunk.searchable_text)))
    for query, text in texts.items():
        [best] = search(OPERATOR, query, 1)
        assert (best.text, best.scores.keyword > 0) == (text, True)
