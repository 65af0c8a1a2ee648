"""Every page under axe, and the main job without a pointer."""

import datetime

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.auth.models import Group
from django.core.files.base import ContentFile
from playwright.sync_api import expect

from chat.actions.attachments import add_attachment
from chat.actions.conversations import share_conversation
from chat.actions.grids import start_grid
from chat.actions.queue import flag_answer
from chat.actions.verdicts import VerdictInput, give_verdict
from chat.models import Conversation, EvalSet
from knowledge.models import Collection
from knowledge.readers.audiences import Audience
from knowledge.retrieval.scope import Scope
from ragsite.operations.demo import SOURCES
from tests.support.clients import PASSWORD, Visitor
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, narrow, publish, run_jobs
from tests.support.endpoint import FINISH

WCAG = {
    "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"],
    "resultTypes": ["violations"],
    "preload": False,
}
LOOKS = [("light", 1280), ("dark", 320)]
SCROLLS_SIDEWAYS = "document.documentElement.scrollWidth > innerWidth"
CONSOLE = [
    *(
        "",
        "company/",
        "models/writer/",
        "models/local/",
        "models/embedder/",
        "knowledge/embeddingspace/",
        "accounts/auditevent/",
    ),
    *("knowledge/document/", "knowledge/document/add/", "knowledge/collection/", "knowledge/collection/add/"),
    *("knowledge/decision/", "knowledge/document/editions/", "models/usage/", "health/"),
    *("knowledge/source/", "knowledge/source/add/", "knowledge/source/add/?kind=website"),
    *("accounts/user/", "accounts/user/add/", "auth/group/", "auth/group/add/", "directory/", "directory/scim/"),
    *("chat/evalset/", "chat/evalset/answering/", "chat/evalset/playground/", "chat/evalcase/add/"),
    "chat/evalset/quality/",
]


@pytest.fixture
def pages(site, people, endpoint):
    """For each person: addresses, some with what to click there."""
    publish("handbook.pdf", (SOURCES / "handbook.md").read_text())
    publish("Desks 2024.txt", b"Desks are booked a week ahead.")
    publish("Desks 2025.txt", b"Desks are booked a day ahead.")
    hiding = publish("staff.html", b'<p>Ada leads the depot.</p><p style="display:none">She earns 52,000.</p>')
    publish("broken.pdf", b"%PDF-1.4 and no more")
    publish("leave.md", "Old rules.", audience=Audience())
    narrow(opened := publish("leave.md", LEAVE), Audience(users=[people.hana]))
    Collection.objects.update(open_history=True)
    publish("parking.md", PARKING, effective_date=datetime.date(2026, 1, 1))
    endpoint.will(["The car park has 18 spaces [1]. It costs 40 euros [1].", FINISH])
    chat = Visitor(site, "eli").converse("How many spaces has the car park?")
    flag_answer(people.eli, chat["answer"], "wrong")
    give_verdict(people.rae, chat["answer"], VerdictInput("partly", correction="Parking is free."))
    share_conversation(shared := Conversation.objects.get())
    document, answer, cases = (
        publish("parking.md", PARKING.replace("18", "20")),
        chat["answer"],
        EvalSet.objects.create(name="Pay"),
    )
    publish("invoices.xlsx", (SOURCES / "invoices.md").read_text())
    total = Visitor(site, "eli").converse("Total amount by supplier")
    grid = start_grid(people.eli, ["How many spaces has the car park?"], Scope(documents=[document.pk]))
    add_attachment(
        people.eli, "notes.md", ContentFile(b"My notes."), Conversation.objects.get(pk=total["conversation"])
    )
    run_jobs()
    in_chat = ["[data-citation]", "[data-flag]", "#filter-summary", "[popovertarget]", "[data-edit]"]
    details = [
        *(f"knowledge/document/{document.pk}/{tab}/" for tab in ("change", "preview", "passages", "versions")),
        f"knowledge/document/?collection__id__exact={document.collection_id} #select-page",
        f"knowledge/collection/{document.collection_id}/delete/",
        f"knowledge/document/{opened.pk}/versions/ .rows button",  # Asks whether to widen.
        f"knowledge/document/{hiding.pk}/change/",
        f"accounts/user/{people.eli.pk}/change/",
        f"accounts/user/{people.eli.pk}/password/",
        f"auth/group/{Group.objects.get().pk}/change/",
        f"chat/evalset/{cases.pk}/",
    ]
    return {
        None: ["/sign-in", "/password/forgot"],
        "eli": [
            *("/", "/library", "/library?q=notice+period", "/notices", "/account", "/account/password"),
            *(chat["url"] + end for end in ("", "/share", "/delete")),
            *(f"{chat['url']} {selector}" for selector in in_chat),
            *(f"/shared/{shared.share_key}", f"/answers/{answer}/receipt", f"/documents/{document.pk}"),
            f"/answers/{answer}/citations/1",
            *(f"{total['url']} [data-citation]", total["url"], "/grids summary"),
            *(f"/grids/{grid.pk} {selector}" for selector in ("", "[data-cell]", "[data-dialog]")),
        ],
        "rae": ["/review?state=all", f"/review/{answer}", "/review/verified", "/review/insights"],
        "admin": [*(f"/admin/{path}" for path in (*CONSOLE, *details)), "/search?q=park", "/search #open-search"],
    }


def visit_all(site, pages, open_page):
    for person, addresses in pages.items():
        page = open_page(site, person)
        for address, _, selector in (each.partition(" ") for each in addresses):
            page.set_viewport_size({"width": 1280, "height": 800})
            assert page.goto(address).ok, address
            if selector:
                page.locator(selector).first.click()
                page.wait_for_load_state("networkidle")
            yield page, f"{address} {selector}"


def test_every_page_meets_wcag_on_a_desktop_by_day_and_a_phone_by_night(site, pages, open_page):
    axe, faults = Axe(), set()
    for page, name in visit_all(site, pages, open_page):
        page.evaluate(axe.axe_script)
        for scheme, width in LOOKS:
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            page.set_viewport_size({"width": width, "height": 800})
            found = page.evaluate("options => axe.run(options).then(results => results.violations)", WCAG)
            faults |= {f"{name} {scheme} {each['id']} {each['nodes'][0]['html'][:110]}" for each in found}
            faults |= {f"{name} scrolls sideways at {width}"} if page.evaluate(SCROLLS_SIDEWAYS) else set()
    assert not faults, "\n".join(sorted(faults))


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            expect(target).to_be_in_viewport()
            assert target.evaluate("element => getComputedStyle(element).outlineStyle") != "none"
            return
    pytest.fail(f"The keyboard does not reach {target}.")


def test_asking_checking_and_flagging_with_the_keyboard_alone(site, people, open_page):
    publish("leave.md", LEAVE)
    page = open_page(site)
    keys = page.keyboard
    page.goto("/")
    expect(page.get_by_label("Username")).to_be_focused()
    keys.type("eli")
    keys.press("Tab")
    keys.type(f"{PASSWORD}\n")
    expect(page.get_by_label("Your question")).to_be_focused()
    page.wait_for_load_state()
    keys.type(f"{LEAVE_QUESTION}\n")
    expect(page.locator("#announcer")).to_contain_text("27 days")
    tab_to(page, page.locator("[data-citation]").first)
    keys.press("Enter")
    expect(page.locator("#panel mark")).to_contain_text("27 days")
    keys.press("Escape")
    tab_to(page, page.get_by_role("button", name="Flag for review"))
    keys.press("Enter")
    keys.press("Space")
    tab_to(page, page.get_by_role("button", name="Send to a reviewer"))
    keys.press("Enter")
    expect(page.locator(".answer-footer")).to_contain_text("Flagged for review")
    keys.press("Control+/")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    keys.press("Escape")
    keys.press("Control+k")
    keys.type("volcano")
    expect(page.locator("#conversations")).to_have_text("No conversation has those words.")
    keys.press("Shift+Escape")
    expect(page.get_by_label("Your question")).to_be_focused()
    keys.press("Control+Shift+O")
    expect(page.get_by_role("heading", name="What would you like to know?")).to_be_visible()
