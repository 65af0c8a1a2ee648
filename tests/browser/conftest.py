import shutil

import pytest
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from tests.support.clients import PASSWORD

# The shell takes a third less processor time. With neither, Playwright uses the one that it downloaded.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
# Until a page's scripts have run, a click would follow a link that they are about to take over.
NO_CLICKS_UNTIL_LOADED = """
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { pointer-events: none !important }");
    document.adoptedStyleSheets = [sheet];
    addEventListener("load", () => { document.adoptedStyleSheets = []; });
"""

expect.set_options(timeout=60_000)


@pytest.fixture
def open_page(monkeypatch):
    """Opens a page in a fresh profile. A script error, a blocked resource or a dialog fails the test."""
    # Playwright leaves an event loop running in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    problems = []

    def open_page(site, username=None, scripts=True):
        viewport = {"width": 1360, "height": 640}
        page = browser.new_context(base_url=site, viewport=viewport, java_script_enabled=scripts).new_page()
        if scripts:
            page.add_init_script(NO_CLICKS_UNTIL_LOADED)
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append((page.url, message.text)))
        page.on("request", lambda request: request.url.startswith(site) or problems.append(request.url))
        if username:
            page.goto("/")
            page.get_by_label("Username").fill(username)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url("/")
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield open_page
        browser.close()
        connections.close_all()  # Under that event loop, this thread has had connections of its own.
    assert problems == []


def ask(page, question):
    page.get_by_label("Your question").fill(question)
    page.wait_for_load_state()
    page.keyboard.press("Enter")
