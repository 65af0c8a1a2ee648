"""From a refusal to the owner's reply, and each tab of content health under axe."""

import datetime

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from chat.actions.health import queue_checks
from knowledge.actions.details import set_review_date
from ragsite.accounts.identity import OPERATOR
from tests.browser.conftest import ask
from tests.browser.test_accessibility import LOOKS, SCROLLS_SIDEWAYS, WCAG
from tests.support.clients import Visitor
from tests.support.documents import LEAVE, publish, run_jobs

QUESTION = "May I bring my iguana to work?"


def check_accessibility(page):
    page.evaluate(Axe().axe_script)
    for scheme, width in LOOKS:
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 800})
        found = page.evaluate("options => axe.run(options).then(results => results.violations)", WCAG)
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], page.url
        assert not page.evaluate(SCROLLS_SIDEWAYS), page.url


def test_a_refused_question_goes_to_the_owner_and_the_reply_comes_back(site, people, open_page):
    publish("expenses.md", "# Expense policy\n\nReceipts must be submitted within 30 days.")
    publish("memo.md", "# Expense memo\n\nReceipts must be submitted within 60 days.")
    publish("old/leave.md", LEAVE)
    set_review_date(OPERATOR, publish("leave.md", LEAVE), datetime.date(2020, 1, 1))
    Visitor(site, "hana").converse(QUESTION)
    asker = open_page(site, "eli")
    ask(asker, QUESTION)
    asker.get_by_role("link", name="Ask the owner").click()
    expect(asker.get_by_role("radio", name="General admin")).to_be_checked()
    check_accessibility(asker)
    asker.get_by_role("button", name="Send the question").click()
    expect(asker.locator(".answer")).to_contain_text("Sent to the owners of General")

    queue_checks(OPERATOR)
    run_jobs()
    owner = open_page(site, "admin")
    for tab in ("gaps", "contradictions", "duplicates", "overdue", "questions"):
        owner.goto(f"/admin/health/?show={tab}")
        expect(owner.locator(".finding")).to_have_count(1)
        check_accessibility(owner)
    owner.get_by_label("Your reply").fill("Yes, on Fridays.")
    owner.get_by_label("Also publish it").check()
    expect(owner.get_by_label("The question, as others")).to_have_value(QUESTION)
    owner.get_by_role("button", name="Send the reply").click()
    expect(owner.get_by_text("No question is waiting")).to_be_visible()
    asker.reload()
    expect(asker.locator("[data-reply]")).to_contain_text("Yes, on Fridays.")
    check_accessibility(asker)
