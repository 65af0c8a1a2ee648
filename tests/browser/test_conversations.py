import threading

from playwright.sync_api import expect

from chat.actions.suggestions import save_suggestion
from chat.models import Suggestion
from knowledge.retrieval.options import Options, make_live
from ragsite.accounts.identity import OPERATOR
from ragsite.operations.demo import SOURCES
from tests.browser.conftest import ask
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish
from tests.support.endpoint import FINISH


def test_from_a_suggestion_to_a_shared_link(site, people, open_page):
    benefits = publish("benefits.md", (SOURCES / "benefits.md").read_text())
    suggested = {"kind": "summary", "offset": 0, "question": "Summarise “Benefits”", "is_answered": True}
    save_suggestion(Suggestion(extraction=benefits.live_extraction, **suggested), [])
    page = open_page(site, "eli")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("[data-suggestion]").first.click()
    expect(page.locator(".answer-footer")).to_contain_text("Quoted word for word")

    publish("leave.md", LEAVE)
    page.get_by_label("Your question").press("ArrowUp")
    expect(page.get_by_label("Your question")).to_have_value(page.locator(".question").text_content())
    ask(page, LEAVE_QUESTION)
    expect(page.locator("#thread > .turn .question")).to_have_text([LEAVE_QUESTION])
    expect(page.locator(".replaced > summary")).to_have_text(["Replaced: Summarise “Benefits”"])
    expect(page.locator("#conversations a")).to_have_text([LEAVE_QUESTION])
    page.get_by_role("button", name="Copy with citations").click()
    expect(page.locator("#announcer")).to_have_text("Copied")
    assert f"[1] Leave policy ({site}/answers/" in page.evaluate("navigator.clipboard.readText()")

    page.get_by_role("button", name="More").click()
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type("Holidays\n")
    expect(page.locator("#title")).to_have_text("Holidays")
    page.get_by_role("button", name="More").click()
    page.get_by_role("button", name="Pin").click()
    expect(page.locator("#conversations a")).to_have_text(["Pinned: Holidays"])

    page.get_by_role("link", name="Share").click()
    page.get_by_role("button", name="Make a link").click()
    colleague = open_page(site, "hana")
    colleague.goto(page.get_by_role("textbox").input_value())
    colleague.locator("[data-citation]").first.click()
    expect(colleague.locator("#panel mark")).to_contain_text("27 days")


def test_reading_a_document_and_asking_it_alone(site, people, open_page):
    publish("leave.md", LEAVE)
    publish("parking.md", PARKING)
    page = open_page(site, "eli")
    page.get_by_role("link", name="Library").click()
    page.get_by_role("link", name="Parking", exact=True).click()
    expect(page.locator("#panel")).to_contain_text("18 spaces")
    page.get_by_role("link", name="Ask about this document").click()
    expect(page.locator("#filter-summary")).to_contain_text("parking.md")
    ask(page, LEAVE_QUESTION)
    expect(page.locator(".answer-text")).to_contain_text("could not find")


def test_scrolling_follows_the_answer_until_the_reader_scrolls_up(site, people, endpoint, open_page):
    publish("leave.md", LEAVE)
    make_live(OPERATOR, Options(check_sentences=False))
    page, gates = open_page(site, "eli"), [threading.Event(), threading.Event()]
    lines = "Line.\n\n" * 30
    endpoint.will([f"{lines}One.", gates[0], f"\n\n{lines}Two.", gates[1], f"\n\n{lines}Three [1].", FINISH])
    text, scroller = page.locator(".answer-text"), page.locator("#scroller")
    ask(page, LEAVE_QUESTION)
    expect(text.get_by_text("One.")).to_be_in_viewport()
    top = scroller.evaluate("element => (element.scrollTop -= 20, element.scrollTop)")
    gates[0].set()
    expect(text).to_contain_text("Two.")
    assert scroller.evaluate("element => element.scrollTop") == top
    expect(page.locator("#announcer")).to_have_text("Looking for the answer.")
    page.get_by_role("button", name="Go to the latest").click()
    gates[1].set()
    expect(text.get_by_text("Three")).to_be_in_viewport()
