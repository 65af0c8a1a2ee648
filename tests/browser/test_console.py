import re

import pytest
from playwright.sync_api import expect

from knowledge.actions.collections import save_collection
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.browser.conftest import ask
from tests.support.documents import LEAVE, PARKING, found, publish, run_jobs
from tests.support.sources import serving


def test_uploading_a_folder_and_watching_the_queue(site, people, open_page, tmp_path):
    old = publish("old-parking.md", PARKING)
    for path, text in {"hr/index.md": LEAVE, "office/index.md": PARKING, ".git/config": "litter"}.items():
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text(text)
    page, dashboard = open_page(site, "admin"), open_page(site, "admin")
    page.goto("/admin/knowledge/document/add/")
    page.set_input_files("#folder", tmp_path)
    expect(page.locator("#uploads .badge")).to_have_text(["Queued", "Queued"])
    dashboard.goto("/admin/")
    expect(dashboard.get_by_text("0 of 2 done")).to_be_visible()
    run_jobs()
    expect(dashboard.get_by_text("Nothing is waiting to be read.")).to_be_visible()
    expect(page.locator("#uploads li", has_text="office/index.md")).to_contain_text("also at “old-parking.md”")
    assert serving().keys() == {"old-parking.md", "hr/index.md", "office/index.md"}

    page.get_by_role("link", name="office/index.md").click()
    page.locator(".field-supersedes input").press_sequentially("old-park")
    page.get_by_role("option", name="Parking (General / old-parking.md)").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    old.refresh_from_db()
    assert old.superseded_by.path == "office/index.md"


def test_a_manager_uploads_two_folders_and_opens_the_collection(site, people, open_page, tmp_path):
    for name in ("Offices", "Pay"):
        save_collection(OPERATOR, name, [], False, managers=Audience(users=[people.hana]))
    for country in ("Germany", "France"):
        (tmp_path / country).mkdir()
        (tmp_path / country / "holidays.md").write_text(f"Holidays in {country}.")
    page = open_page(site, "hana")
    page.get_by_role("link", name="Manage documents").click()
    page.goto("/admin/knowledge/document/add/")
    page.set_input_files("#folder", tmp_path / "Germany")
    expect(page.locator("#summary")).to_contain_text("Choose a collection first")
    page.get_by_label("Collection", exact=True).select_option(label="Offices (Admins and managers only)")
    for count, country in enumerate(("Germany", "France", "Germany"), 1):
        page.set_input_files("#folder", tmp_path / country)
        expect(page.locator("#uploads a[href]")).to_have_count(count)
        (tmp_path / country / "holidays.md").write_text(f"More holidays in {country}.")
    run_jobs()
    expect(page.locator("#uploads .name")).to_have_text(["holidays.md", "France/holidays.md", "holidays.md"])
    expect(page.locator("#uploads li").nth(1)).to_contain_text(re.compile("Readers: Admins and.*document of its own"))
    expect(page.locator("#replaced")).to_have_text("Replaced with a new version: holidays.md")

    page.get_by_role("link", name="Collections").click()
    page.get_by_role("link", name="Offices").click()
    page.get_by_label("Open to everyone").check()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".gain")).to_contain_text(re.compile("2 people: eli, rae.*2 documents, 0 earlier", re.S))
    page.get_by_role("button", name="Give access").click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert "France" in found("holidays", people.eli)


def test_the_playground_and_the_chats_filters(site, people, open_page):
    publish("leave.md", LEAVE)
    publish("parking.md", PARKING)
    page = open_page(site, "admin")
    page.get_by_text("Search all documents").click()
    page.get_by_label("One document").fill("park")
    expect(page.locator("#document-choices option")).to_have_attribute("value", "parking.md")
    page.get_by_label("One document").fill("parking.md")
    ask(page, "How many days of leave do I get?")
    expect(page.locator(".turn:not([aria-busy]) .source-title")).to_have_text(["Parking"])

    page.goto("/admin/chat/evalset/playground/")
    page.get_by_label("Question", exact=True).fill("Where do bicycles go?")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".candidates tbody tr").first).to_contain_text("Parking In context")


@pytest.mark.parametrize("width", [1280, 375])
def test_the_sidebar_works_by_keyboard_without_scripts(site, people, open_page, width):
    page = open_page(site, "admin", scripts=False)
    page.set_viewport_size({"width": width, "height": 640})
    page.goto("/review/insights")
    sidebar, menu = page.get_by_role("navigation", name="Console"), page.get_by_role("button", name="Menu")
    expect(sidebar).to_be_visible(visible=width == 1280)
    expect(menu).to_be_visible(visible=width == 375)
    if width == 375:
        menu.press("Enter")
        expect(sidebar).to_be_visible()
        page.keyboard.press("Escape")
        expect(sidebar).to_be_hidden()
        menu.press("Enter")
    else:
        page.get_by_role("link", name="Search").focus()
    page.keyboard.press("Tab")
    expect(sidebar.get_by_role("link", name="Home")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Documents")


def test_a_slider_shows_its_value(site, people, open_page):
    page = open_page(site, "admin")
    page.goto("/admin/")
    page.get_by_role("list", name="Settings").get_by_role("link", name="Answers").click()
    slider, shown = page.locator("[name=helpfulness]"), page.locator("[name=helpfulness] + output")
    slider.fill("0.79")
    slider.press("ArrowRight")
    expect(shown).to_have_text("0.80")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(shown).to_have_text("0.80")
