"""Who sees a reviewer's correction, and what becomes of it."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from chat.models import EvalCase, EvalResult, EvalSet, Notice, Review, Verdict, VerifiedAnswer
from ragsite.accounts.models import User
from tests.chat.evaluation.test_runs import DEFAULTS
from tests.chat.pay import PARKING_QUESTION, PAY, PAY_QUESTION, WORD, purge
from tests.support.clients import Visitor
from tests.support.database import tables_holding
from tests.support.documents import PARKING, publish, run_jobs
from tests.support.reviews import flag, judge, link_to, passage_with, tokens_in

SECRET = f"One space is paid under the {WORD} scheme."
CORRECTION = "The car park has 18 spaces, all for staff."


@pytest.fixture
def case(eli, rae, hana, pay):
    """Eli's flagged answer about parking, which he has shared."""
    chat = eli.converse(PARKING_QUESTION)
    review, link, receipt = flag(eli, chat), link_to(eli, chat), f"/answers/{chat['answer']}/receipt"

    def seen_outside_hr():
        pages = [*map(eli.get, (chat["url"], receipt, f"{chat['url']}/markdown"))]
        pages += map(rae.get, (review, receipt, link, "/review?state=all&csv", "/review/verified"))
        return "".join(page.raise_for_status().text for page in pages)

    return SimpleNamespace(url=chat["url"], review=review, link=link, receipt=receipt, seen_outside_hr=seen_outside_hr)


def publish_last_verdict(reviewer, question=PARKING_QUESTION):
    reviewer.post(f"/review/verdicts/{Verdict.objects.last().pk}/publish", question=question)


def test_rewording_gives_a_correction_no_new_readers(case, hana, rita):
    judge(rita, case.review, SECRET, evidence=passage_with(rita, case.review, PAY_QUESTION))
    page = rita.get(case.review)
    assert (f"{SECRET}</textarea>" in page.text, len(tokens_in(page, ticked=True))) == (True, 1)
    for number, ticks in enumerate([tokens_in(page, ticked=True), [], tokens_in(page)[:1]]):
        judge(rita, case.review, f"{SECRET} Wording {number}.", evidence=ticks)
        assert (WORD in case.seen_outside_hr(), f"Wording {number}" in hana.get(case.link).text) == (False, True)


def test_without_ticks_it_is_as_closed_as_what_the_reviewer_was_shown_unless_they_choose(case, eli, hana, rita):
    passage_with(rita, case.review, PAY_QUESTION)
    judge(rita, case.review, SECRET)
    assert (WORD in case.seen_outside_hr(), WORD in hana.get(case.link).text) == (False, True)
    assert "corrected the answer" not in eli.get("/notices").text
    assert "The asker cannot see" in rita.get(case.review).text
    judge(rita, case.review, CORRECTION, uses_only_evidence="on")
    assert (CORRECTION in eli.get(case.url).text, WORD in case.seen_outside_hr()) == (True, False)
    assert "The asker cannot see" not in rita.get(case.review).text


def test_a_tick_decides_but_one_carried_over_does_not_cover_a_later_search(case, eli, rita):
    judge(rita, case.review, CORRECTION, evidence=passage_with(rita, case.review, PARKING_QUESTION))
    ticks = tokens_in(rita.get(case.review), ticked=True)
    judge(rita, case.review, f"{CORRECTION} Reworded.", evidence=ticks)
    assert "Reworded." in eli.get(case.url).text
    passage_with(rita, case.review, PAY_QUESTION)
    judge(rita, case.review, SECRET, evidence=ticks)
    assert WORD not in case.seen_outside_hr()


def test_a_correction_stands_until_it_is_replaced_or_taken_back(case, eli, rae, rita):
    def shown():
        return CORRECTION in eli.get(case.url).text, "corrected the answer" in eli.get("/notices").text

    judge(rae, case.review, CORRECTION)
    judge(rita, case.review, result="partly")
    assert (shown(), CORRECTION in rae.get("/review?state=all&csv").text) == ((True, True), True)
    judge(rae, case.review, CORRECTION)
    assert Notice.objects.get().is_seen
    assert rae.post(case.review, result="right", correction="Other.", retracts="on").status_code == 422
    judge(rae, case.review, CORRECTION, result="right", retracts="on")
    assert (shown(), "Taken back" in eli.get(case.receipt).text) == ((False, False), True)


def test_a_verdict_sent_twice_is_saved_once(site, case, rita):
    fields = {"correction": CORRECTION, "evidence": passage_with(rita, case.review, PARKING_QUESTION)}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: judge(rita, case.review, **fields), range(3)))
    assert Verdict.objects.count() == 1
    judge(rita, case.review, **fields, result="partly")
    assert Verdict.objects.count() == 2


def test_a_correction_is_marked_when_its_passage_changes(case, eli, rae):
    judge(rae, case.review, CORRECTION, evidence=tokens_in(rae.get(case.review))[:1])

    def marks():
        return [
            "This correction may be out of date" in eli.get(case.url).text,
            "for staff. (out of date)" in eli.get(f"{case.url}/markdown").text,
            eli.get(f"{case.receipt}?download").json()["verdicts"][0]["is_outdated"],
            "Out of date" in rae.get(case.review).text,
        ]

    publish("parking.md", f"{PARKING}\n\n## Gate\n\nIt closes at ten.", "General")
    assert marks() == [False] * 4
    publish("parking.md", PARKING.replace("18", "20"), "General")
    assert marks() == [True] * 4
    passage_with(rae, case.review, PARKING_QUESTION)
    judge(rae, case.review, "It has 20, all for staff.")
    assert marks()[:2] == [False] * 2
    publish("parking.md", PARKING.replace("18", "22"), "General")
    assert marks()[:2] == [True] * 2


def test_a_shared_page_drops_a_correction_whose_evidence_is_withdrawn(case, hana, rita, pay, admin_api):
    judge(rita, case.review, SECRET, evidence=passage_with(rita, case.review, PAY_QUESTION))
    assert WORD in hana.get(case.link).text
    admin_api.delete(f"/documents/{pay.pk}").raise_for_status()
    page = hana.get(case.link).text
    assert (WORD in page, "18 spaces" in page) == (False, True)


@pytest.mark.parametrize("change", ["group", "role"])
def test_a_review_is_unassigned_when_its_assignee_can_no_longer_open_it(hana, rae, rita, pay, change):
    review = flag(hana, hana.converse(PAY_QUESTION))
    rita.post(f"{review}/assign", assignee="rita")
    rae.get("/review")
    assignee = Review.objects.get().assignee
    assignee.groups.clear() if change == "group" else User.objects.filter(pk=assignee.pk).update(role="employee")
    rae.get("/review")
    assert Review.objects.get().assignee is None


def test_judging_a_verified_answer_wrong_retires_each_of_its_wordings(case, ask, eli, rae):
    judge(rae, case.review, CORRECTION, evidence=tokens_in(rae.get(case.review))[:1])
    for question in (PARKING_QUESTION, "Parking?"):
        publish_last_verdict(rae, question)
    served = flag(eli, eli.converse(PARKING_QUESTION))
    judge(rae, served, result="right")
    assert ask("Parking?")["writer"] == "verified"
    judge(rae, served)
    assert "was retired" in rae.get(served).text
    assert [ask(question)["writer"] for question in (PARKING_QUESTION, "Parking?")] == ["quoting"] * 2


def test_changing_ones_mind_retires_what_was_published_as_right(case, ask, rae):
    judge(rae, case.review, result="right")
    publish_last_verdict(rae)
    assert ask(PARKING_QUESTION)["writer"] == "verified"
    judge(rae, case.review)
    assert ask(PARKING_QUESTION)["writer"] == "quoting"


def test_what_is_made_from_a_correction_is_as_closed_as_its_words(site, people, case, ask, hana, rita, pay):
    passage_with(rita, case.review, PAY_QUESTION)
    judge(rita, case.review, SECRET)
    judge(rita, case.review, SECRET, evidence=tokens_in(rita.get(case.review))[:1])
    publish_last_verdict(rita)
    assert "also uses words from Pay" in rita.get(case.review).text
    assert WORD not in case.seen_outside_hr() + str(ask(PARKING_QUESTION))
    assert WORD in hana.converse(PARKING_QUESTION)["frames"][-1]["html"]
    rita.post(f"/review/verdicts/{Verdict.objects.last().pk}/case")
    Visitor(site, people.admin).post(f"/admin/chat/evalset/{EvalSet.objects.get().pk}/", do="run", **DEFAULTS)
    run_jobs()
    EvalCase.objects.all().delete()
    assert {"chat_verdict", "chat_verifiedanswer", "chat_evalresult", "chat_answer"} <= tables_holding(WORD)
    purge(pay)
    assert (tables_holding(WORD), Review.objects.get().is_open) == (set(), True)


def test_a_purge_spares_what_only_stood_beside_the_document(ask, hana, rita, pay):
    review = flag(hana, hana.converse(PARKING_QUESTION))
    assert Review.objects.get().answer.dependencies.filter(extraction__live_for=pay).exists()
    judge(rita, review, result="right")
    publish_last_verdict(rita)
    purge(pay)
    assert (VerifiedAnswer.objects.count(), ask(PARKING_QUESTION)["writer"]) == (1, "verified")


def test_a_purge_erases_imported_cases_that_only_its_document_bears_out(site, people, pay):
    publish("copy.md", PAY.replace(WORD, "usual"), "General")
    cases = EvalSet.objects.create(name="Pay").cases
    cases.create(question=PAY_QUESTION, evidence=[f"the {WORD} scheme"])
    cases.create(question="Which scheme?", answers=[WORD])
    kept = cases.create(question="Is there a bonus?", evidence=["director is paid"], answers=["yes"])
    Visitor(site, people.admin).post(f"/admin/chat/evalset/{kept.eval_set_id}/", do="run", **DEFAULTS)
    run_jobs()
    purge(pay)
    assert (tables_holding(WORD), list(cases.all()), EvalResult.objects.get().case) == (set(), [kept], kept)
