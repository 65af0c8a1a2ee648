import re

from playwright.sync_api import expect

from chat.models import EvalCase, Verdict
from tests.browser.conftest import ask
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish

QUOTE = "Employees get 27 days of paid annual leave each year. Unused days expire on 31 March."
CORRECTION = "It is 27 days, and unused ones expire."


def test_from_flag_to_verdict_to_evaluation_case(site, people, open_page):
    publish("leave.md", LEAVE)
    asker = open_page(site, "eli")
    ask(asker, LEAVE_QUESTION)
    asker.get_by_role("button", name="Not helpful").click()
    expect(asker.get_by_role("button", name="Not helpful")).to_have_attribute("aria-pressed", "true")
    asker.get_by_role("button", name="Flag for review").click()
    asker.get_by_label("Something is missing").check()
    asker.get_by_label("Anything to add?").fill("What about unused days?")
    asker.get_by_role("button", name="Send to a reviewer").click()
    expect(asker.locator(".answer-footer")).to_contain_text("Flagged for review")

    page = open_page(site, "rae")
    page.get_by_role("link", name="Review queue").click()
    page.get_by_role("link", name=LEAVE_QUESTION).click()
    expect(page.locator(".source-body mark").first).to_be_in_viewport()
    expect(page.get_by_role("heading", name=LEAVE_QUESTION)).to_be_in_viewport()
    expect(page.get_by_role("complementary", name="Source").locator("mark")).to_have_text(QUOTE)
    expect(page.get_by_role("main")).to_contain_text(re.compile("What about unused days.*Sick leave", re.S))
    for key in ("1", "x", "j", "k", "p", "a", "W", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type(CORRECTION)
    page.get_by_label("Assignee").select_option("rae")
    page.get_by_role("button", name="Assign").click()
    expect(page.get_by_role("status")).to_contain_text("Assigned to rae")
    expect(page.get_by_label("Correction", exact=True)).to_have_value(CORRECTION)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("region", name="Verdicts")).to_contain_text(CORRECTION)
    page.wait_for_load_state()
    page.keyboard.press("e")
    expect(page.get_by_role("status")).to_contain_text("From reviews")
    verdict, case = Verdict.objects.get(), EvalCase.objects.get()
    assert (verdict.result, verdict.cause, list(verdict.citations.values())) == ("partly", "writing", ["supports"])
    assert (case.question, case.answers, case.evidence) == (LEAVE_QUESTION, [CORRECTION], [QUOTE])

    asker.get_by_role("link", name="Notices").click()
    asker.get_by_role("main").get_by_role("link", name=LEAVE_QUESTION).click()
    expect(asker.locator(".answer")).to_contain_text(CORRECTION)
