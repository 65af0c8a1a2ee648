"""From an empty data folder to a highlighted citation, with real processes and real models."""

import json
import re

from playwright.sync_api import expect

from ragsite.operations.demo import SOURCES
from ragsite.operations.demo.files import render_file
from tests.browser.conftest import ask
from tests.support.clients import PASSWORD, events_in
from tests.support.processes import Installation

SENTENCE = "The notice period is one month during your first two years, and two months after that."


def test_upload_ask_and_click_the_citation(tmp_path, open_page):
    pdf = render_file("handbook.pdf", (SOURCES / "handbook.md").read_text())
    ragsite = Installation(tmp_path)
    with ragsite.serve() as server:
        admin = open_page(server.address)
        admin.goto(re.search(r"http\S+/setup/\S+", server.output())[0])
        admin.get_by_label("Username").fill("boss")
        admin.get_by_label("Password", exact=True).fill(PASSWORD)
        admin.get_by_label("Password confirmation").fill(PASSWORD)
        admin.get_by_role("button", name="Create account").click()
        admin.get_by_role("link", name="Add documents").first.click()
        admin.wait_for_url("**/add/")
        files = {"handbook.pdf": pdf, "broken.pdf": pdf[:300]}
        admin.set_input_files(
            "#files",
            [{"name": name, "mimeType": "application/pdf", "buffer": data} for name, data in files.items()],
        )
        expect(admin.locator("#uploads .badge").first).to_have_text(re.compile("Queued|Processing"))
        expect(admin.locator("#uploads .badge")).to_have_text(["Ready", "Failed"])
        expect(admin.locator("#uploads li").last).to_contain_text("damaged")

        ragsite.run("adduser", "eli", "--role", "employee", "--password-stdin", stdin=f"{PASSWORD}\n")
        page, frames = open_page(server.address, "eli"), []
        page.on(
            "websocket",
            lambda socket: socket.on("framereceived", lambda data: frames.append(json.loads(data))),
        )
        ask(page, "How long is my notice period?")
        expect(page.locator(".turn:not([aria-busy]) .answer")).to_contain_text(SENTENCE)
        assert [frame["finished"] for frame in (frames[0], frames[-1])] == [False, True]
        assert [event["kind"] for event in events_in(frames)][-3:] == ["append", "verdict", "end"]

        page.locator("[data-citation]").first.click()
        panel = page.get_by_role("complementary", name="Source")
        expect(panel.locator("mark")).to_contain_text(SENTENCE)
        expect(panel.locator("mark")).to_be_in_viewport()
        expect(panel.locator("header")).to_contain_text(re.compile("Employee handbook.*Page 3", re.S))
        original = panel.get_by_role("link", name="Open the original").get_attribute("href")
        assert (page.request.get(original).body(), original[-7:]) == (pdf, "#page=3")
        page.keyboard.press("Escape")
        expect(page.locator("[data-citation]").first).to_be_focused()

        ask(page, "And who do I give it to?")
        expect(page.locator(".answer").nth(1)).to_contain_text("in writing to your manager")
        page.get_by_role("link", name="New conversation").click()
        page.get_by_role("link", name="How long is my notice period?").click()
        expect(page.locator(".turn")).to_have_count(2)
        for each in (admin, page):  # Or what they are still loading would fail as the server stops.
            each.close()
