import re
import threading

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import ask
from tests.browser.test_accessibility import LOOKS, SCROLLS_SIDEWAYS, WCAG
from tests.support.clients import Visitor
from tests.support.documents import PARKING, publish
from tests.support.quoting import Quote, answer_with
from tests.support.reviews import link_to
from tests.support.runbook import CODE, QUESTION, STEPS, quote_the_runbook

# As on plain HTTP. The test keeps it, to read what was copied.
NO_CLIPBOARD_API = "window.pasteboard = navigator.clipboard; delete Navigator.prototype.clipboard"


def test_code_is_copied_exactly_while_streaming_and_from_a_shared_page(site, people, open_page, monkeypatch):
    document, gate = quote_the_runbook(monkeypatch), threading.Event()
    answer_with(monkeypatch, [document], Quote(STEPS, "To restore", "index again."), gate, "\n\nThe end.")
    page, colleague = open_page(site, "eli"), open_page(site, "hana")
    for each in (page, colleague):
        each.context.grant_permissions(["clipboard-read", "clipboard-write"])
    ask(page, QUESTION)
    button = page.get_by_role("button", name="Copy the code")
    button.press("Enter")
    expect(page.locator("#announcer")).to_have_text("Copied")
    gate.set()
    expect(page.locator(".answer-footer")).to_be_visible()
    expect(button).to_be_focused()
    assert page.evaluate("navigator.clipboard.readText()") == CODE

    page.evaluate("navigator.clipboard.writeText('')")
    colleague.add_init_script(NO_CLIPBOARD_API)
    colleague.goto(link_to(Visitor(site, "eli"), {"url": page.url}))
    button = colleague.get_by_role("button", name="Copy the code")
    button.press("Space")
    expect(colleague.locator("#announcer")).to_have_text("Copied")
    expect(button).to_be_focused()
    assert colleague.evaluate("pasteboard.readText().then((text) => [navigator.clipboard, text])") == [None, CODE]


def test_a_long_quoted_answer_is_shown_from_its_start(site, people, open_page, monkeypatch):
    answer_with(monkeypatch, [publish("parking.md", PARKING)], "First.", "\n\nLine." * 40)
    page = open_page(site, "eli")
    ask(page, QUESTION)
    expect(page.locator(".answer-footer")).to_be_visible()
    expect(page.locator(".answer-text").get_by_text("First.")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Go to the latest")).to_be_visible()


def test_an_unsure_answer_is_accessible_and_its_link_opens_beside_it(site, people, open_page, monkeypatch):
    parking = publish("parking.md", PARKING)
    document = publish("visits.md", b"# Visits\n\nSee [parking](parking.md).")
    table = f"\n\n| {'Site | ' * 12}\n|{' --- |' * 12}\n| {'Leeds | ' * 12}"
    pieces = [
        "No.\n\n#### Guests\n\n",
        Quote("See [parking](parking.md).", "See"),
        Quote(f"\n\n{STEPS}\n\n> **Warning** Wait.", "parking"),
        table,
    ]
    answer_with(monkeypatch, [document, parking], *pieces, stance="no", is_unsure=True)
    page, axe = open_page(site, "eli"), Axe()
    page.set_viewport_size({"width": 1360, "height": 1400})  # Scrolling to a citation would hide its preview.
    ask(page, "May guests park here?")
    expect(page.locator("#announcer")).to_contain_text("I am not sure")
    expect(page.locator(".source-link")).to_have_count(2)  # The cited one once, and the other.
    page.evaluate(axe.axe_script)
    page.locator("[data-citation='2']").hover()
    expect(page.get_by_role("tooltip")).to_have_text(re.compile(r"^Visits.*\dparking$", re.S))
    page.keyboard.press("Escape")
    options = WCAG | {"rules": {"heading-order": {"enabled": True}}}
    for scheme, width in LOOKS:
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 800})
        found = page.evaluate("options => axe.run(options).then(results => results.violations)", options)
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert not page.evaluate(SCROLLS_SIDEWAYS)
    page.get_by_role("link", name="parking", exact=True).click()
    expect(page.locator("#panel")).to_contain_text("18 spaces")
