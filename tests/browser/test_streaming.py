import threading

import pytest
from playwright.sync_api import expect

from knowledge.retrieval.options import Options, make_live
from ragsite.accounts.identity import OPERATOR
from tests.browser.conftest import ask
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish
from tests.support.endpoint import FINISH, HANG

KEEP_SOCKETS = "WebSocket = class extends WebSocket { constructor(url) { super(url); window.socket = this; } }"


@pytest.fixture
def page(site, people, endpoint, open_page):
    return open_page(site, "eli")


def test_a_reload_and_a_dropped_socket_lose_and_double_nothing(page, endpoint):
    publish("leave.md", LEAVE)
    make_live(OPERATOR, Options(check_sentences=False))
    first, second = threading.Event(), threading.Event()
    endpoint.will(["One.", first, " Two.", second, " Three [1].", FINISH])
    text = page.locator(".answer-text")
    ask(page, LEAVE_QUESTION)
    expect(text).to_have_text("One.")
    page.add_init_script(KEEP_SOCKETS)
    page.reload()
    expect(text).to_have_text("One.")
    first.set()
    expect(text).to_have_text("One. Two.")
    page.evaluate("socket.close()")
    second.set()
    expect(text).to_have_text("One. Two. Three 1.")
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()


def test_words_join_their_list_item_as_text(page, endpoint):
    publish("leave.md", LEAVE)
    gates = [threading.Event() for _ in range(3)]
    opening = "Employees get **27 days** of paid annual leave [1].\n\n- Unused"
    endpoint.will(
        [opening, gates[0], " days", " expire", gates[1], " <img src=x> on", gates[2], " 31 March [1].", FINISH]
    )
    ask(page, LEAVE_QUESTION)
    item = page.locator(".answer-text li")
    for gate, text in zip(gates, ["Unused", "Unused days expire", "Unused days expire <img src=x> on"], strict=True):
        expect(item).to_have_text(text)
        expect(page.locator(".answer-text .verdict")).to_have_count(1)
        gate.set()
    expect(page.locator(".answer-footer")).to_be_visible()
    expect(page.locator(".answer-text img, [data-tail]")).to_have_count(0)


def test_stop_and_ask_again(page, endpoint):
    publish("leave.md", LEAVE)
    endpoint.will(["You get", HANG], ["You get 27 days [1].", FINISH])
    ask(page, LEAVE_QUESTION)
    expect(page.locator(".answer-text")).to_have_text("You get")
    ask(page, "And sick leave?")
    expect(page.get_by_text("still being written")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".answer")).to_contain_text("Stopped.")
    expect(page.get_by_text("still being written")).to_be_hidden()
    expect(page.get_by_label("Your question")).to_have_value("And sick leave?")
    page.get_by_role("button", name="Ask again").click()
    expect(page.locator(".answer-text")).to_have_text(["You get", "You get 27 days 1."])


def test_hostile_text_stays_text(site, page, endpoint, open_page):
    attack = "<img src=x onerror=alert(1)>"
    escaped = attack.replace("<", "&lt;")
    publish(f"{attack}.html", f"<h1>{escaped}</h1><p>Employees get 27 days of leave {escaped}</p>".encode())
    endpoint.will([f"{attack} ![x]({site}/leak.png) [y](javascript:alert(1)) 27 days [1].", FINISH])
    ask(page, f"{attack} {LEAVE_QUESTION}")
    page.locator("[data-citation]").click()
    for place in (
        ".question",
        ".answer-text",
        ".source-title",
        "#title",
        "#conversations",
        "#panel h2",
        "mark",
    ):
        expect(page.locator(place)).to_contain_text(attack)
    expect(page.locator("main img, #panel img, #conversations img, .answer-text a[href]")).to_have_count(0)
    admin = open_page(site, "admin")
    admin.goto("/admin/knowledge/document/")
    expect(admin.locator("#result_list .field-title")).to_have_text(attack)
