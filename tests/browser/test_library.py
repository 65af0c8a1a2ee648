from django.contrib.auth.models import Group
from playwright.sync_api import expect

from knowledge.actions.collections import save_collection
from knowledge.models import Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import LEAVE, PARKING, publish, run_jobs


def drag(page, target, path, *steps):
    """Drags a real file or folder over the element, as from a file manager."""
    box, session = target.bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", *steps):
        session.send("Input.dispatchDragEvent", {"type": step, "x": box["x"] + 4, "y": box["y"] + 4, "data": data})


def test_a_manager_drops_files_into_folders_and_withdraws_one(site, people, open_page, tmp_path):
    save_collection(OPERATOR, "People", ["HR"], False, managers=Audience(users=[people.rae]))
    publish("policies/leave/annual.md", LEAVE, "People")
    (tmp_path / "France/paris").mkdir(parents=True)
    (tmp_path / "France/paris/parking.md").write_text(PARKING)
    (tmp_path / "sick.md").write_text("Call in before nine.")
    page = open_page(site, "rae")
    page.goto("/admin/knowledge/document/")
    page.get_by_role("navigation", name="Collections").get_by_role("link").click()
    page.get_by_role("link", name="policies").click()
    page.wait_for_load_state()

    drag(page, page.get_by_role("link", name="leave"), tmp_path / "sick.md")
    expect(page.locator("#drop-hint")).to_have_text("Drop to add to People / policies / leave. Readers: HR.")
    drag(page, page.get_by_role("link", name="leave"), tmp_path / "sick.md", "drop")
    dialog = page.get_by_role("dialog", name="Add 1 file")
    expect(dialog).to_contain_text("Who will read them: HR.")
    assert Document.objects.count() == 1
    dialog.get_by_text("Narrow these files").click()
    dialog.get_by_label("Groups").select_option("HR")
    expect(dialog).to_contain_text("Who will read them: only HR")
    dialog.get_by_role("button", name="Upload").click()

    drag(page, page.get_by_role("heading", level=1), tmp_path / "France", "drop")
    expect(dialog.get_by_role("listitem")).to_have_text(["policies/paris/parking.md"])
    dialog.get_by_label("Put them in a folder named “France”").check()
    dialog.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Reading documents: 0 of 2 done")).to_be_visible()
    sick, parking = (
        Document.objects.get(path=f"policies/{end}") for end in ("leave/sick.md", "France/paris/parking.md")
    )
    assert (Audience.of(sick.narrowed_to), parking.origin.name) == (Audience([Group.objects.get()]), "France")

    tick = page.get_by_label("Select the folder leave")
    tick.check()
    run_jobs()
    expect(page.get_by_text("Reading documents")).to_be_hidden()
    expect(page.locator("#summary")).to_have_text("2 of 2 ready")
    expect(tick).to_be_checked()
    expect(tick).to_be_focused()
    expect(page.locator("#selected")).to_have_text("2 documents selected")
    for _ in ("choose", "confirm"):
        page.get_by_role("button", name="Withdraw from search").click()
        page.wait_for_load_state()
    expect(page.get_by_text("Withdrew 2 documents.")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("policies")


def test_a_drop_at_the_top_needs_a_collection_once_one_is_closed(site, people, open_page, tmp_path):
    for name in ("General", "Pay"):
        save_collection(OPERATOR, name, [], name == "General")
    (tmp_path / "pay.md").write_text("Rates.")
    page = open_page(site, "admin")
    page.goto("/admin/knowledge/collection/")
    drag(page, page.get_by_role("heading", level=1), tmp_path / "pay.md", "drop")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Upload").click()
    expect(dialog).to_contain_text("Choose a collection: it decides who will read the files.")
    dialog.get_by_label("Collection", exact=True).select_option(label="Pay (Admins only)")
    dialog.get_by_role("button", name="Upload").click()
    expect(page.locator("#uploads li")).to_contain_text("Readers: Admins only.")
    assert Document.objects.get().collection.name == "Pay"
