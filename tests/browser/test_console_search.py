from playwright.sync_api import expect

from tests.support.documents import LEAVE, publish
from tests.support.encoders import EncoderServer


def test_searching_by_keyboard_and_without_scripts(site, people, open_page):
    publish("leave.md", LEAVE)
    page = open_page(site, "admin")
    keys, dialog = page.keyboard, page.get_by_role("dialog", name="Search the console")
    page.goto("/review/insights")
    keys.press("Control+k")
    keys.type("audit\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Audit log")
    page.get_by_role("link", name="Search").click()
    keys.press("Escape")
    expect(page.get_by_role("link", name="Search")).to_be_focused()
    keys.press("Control+k")
    keys.type("leave policy")
    expect(dialog.get_by_role("status")).to_have_text("2 results")
    keys.press("ArrowDown")
    expect(dialog.locator("[data-kind=text] a")).to_be_focused()
    keys.type(" doctor")
    expect(dialog.get_by_role("status")).to_have_text("1 result")
    keys.press("Enter")
    page.wait_for_url("/documents/*")

    plain = open_page(site, "rae", scripts=False)
    plain.goto("/review")
    plain.get_by_role("link", name="Search").click()
    plain.get_by_role("searchbox").fill("illness")
    plain.keyboard.press("Enter")
    expect(plain.locator("mark")).to_have_text("illness")


def test_a_servers_address_is_typed_afresh_and_an_edit_ends_its_test(site, people, open_page):
    page = open_page(site, "admin")
    page.goto("/admin/models/embedder/")
    with EncoderServer() as server:
        page.get_by_label("Address").press_sequentially(f"{server.url}/v1")
        expect(page.get_by_label("Address")).to_have_value(f"{server.url}/v1")
        page.get_by_label("Model", exact=True).fill("small")
        page.get_by_label("API key").fill("sesame")
        page.get_by_role("button", name="Test connection").click()
        expect(page.locator("#result")).to_contain_text("It works.")
    page.get_by_label("Model", exact=True).fill("another")
    expect(page.locator("#result")).to_be_empty()
