import re

from playwright.sync_api import expect

from ragsite.operations.demo import SOURCES
from tests.browser.conftest import ask
from tests.support.documents import publish
from tests.support.endpoint import FINISH

NOTICE = "The notice period is one month during your first two years, and two months after that."


def test_the_highlight_is_on_the_right_page_and_citations_can_be_stepped_through(site, people, open_page, endpoint):
    publish("handbook.pdf", (SOURCES / "handbook.md").read_text())
    endpoint.will([f"{NOTICE} [1] Employees get 27 days of paid annual leave [1].", FINISH])
    page = open_page(site, "eli")
    ask(page, "How long is my notice period, and how many days of annual leave do I get?")
    expect(page.locator(".answer-footer")).to_contain_text("2 of 2 sentences found")
    page.locator("[data-citation]").first.hover()
    expect(page.get_by_role("tooltip")).to_contain_text(NOTICE)

    expect(page.locator(".source-link")).to_have_text([re.compile(r"Employee handbook\s+p\.\s2, 3")])

    page.set_viewport_size({"width": 1280, "height": 640})
    page.locator("[data-citation]").first.click()
    panel = page.get_by_role("complementary", name="Source")
    expect(panel.get_by_role("img", name="Page 3 of").locator(".highlight").first).to_be_in_viewport()
    assert panel.get_by_role("link", name="Page", exact=True).bounding_box()["height"] < 30  # One line.
    held = []
    page.route("**/citations/2?*", lambda route: held.append(route), times=1)
    panel.get_by_role("link", name="Next citation").click()
    expect(panel.get_by_text("Opening the source")).to_be_visible()
    expect(page.locator("[data-citation][aria-current]")).to_have_text(["2"])
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(panel.get_by_role("img", name="Page 2 of").locator(".highlight").first).to_be_in_viewport()
    expect(panel.locator("mark")).to_contain_text("27 days")
    page.keyboard.press("[")
    expect(panel.locator("mark")).to_have_text(NOTICE)

    link, conversation = panel.get_by_role("link", name="Copy link").get_attribute("href"), page.url

    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 390, "height": 800})
    citation = page.locator("[data-citation]").first
    assert min(citation.bounding_box()[side] for side in ("width", "height")) >= 24
    for close in (page.get_by_role("button", name="Close the source").click, page.go_back):
        citation.click()
        expect(panel.locator("mark")).to_have_text(NOTICE)
        close()
        expect(citation).to_be_focused()
        page.wait_for_function("() => history.state === null")
        assert (page.url, panel.is_visible()) == (conversation, False)

    page.goto(link)
    expect(page.get_by_role("img", name="Page 3 of").locator(".highlight").first).to_be_in_viewport()
    page.get_by_role("link", name="Text", exact=True).click()
    expect(page.locator(".source-body mark")).to_have_text(NOTICE)
