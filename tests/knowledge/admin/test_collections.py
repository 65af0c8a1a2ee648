from chat.models import EvalSet
from knowledge.actions.documents import withdraw_document
from knowledge.models import Collection
from ragsite.accounts.identity import OPERATOR
from tests.support.console import Console, Form
from tests.support.documents import queue, run_jobs

COLLECTIONS = "/admin/knowledge/collection/"


def test_a_new_collection_returns_to_the_upload_page_with_it_chosen(site, people):
    admin = Console(site, "admin")
    assert f"{COLLECTIONS}add/?then=upload" in admin.get("/admin/knowledge/document/add/").text
    reply = admin.submit(admin.form(f"{COLLECTIONS}add/?then=upload", "name"), name="Legal")
    assert "selected>Legal (Admins only)" in admin.get(reply.headers["Location"]).text


def test_deleting_a_collection_says_what_is_in_the_way_and_offers_to_clear_it(site, people):
    admin, document = Console(site, "admin"), queue("a.md", b"Alpha.", "Old")
    withdraw_document(OPERATOR, queue("deep/b.md", b"Beta.", "Old"))
    questions = EvalSet.objects.create(name="Basics", collection=document.collection)
    address = f"{COLLECTIONS}{document.collection_id}/delete/"
    page = admin.post(address, post="yes")
    assert [words in page.text for words in ("It holds 2 documents", "“Basics” uses it")] == [True, True]
    assert "permission" not in page.text
    questions.delete()
    asked = admin.submit(Form(page, ".//*[@name='select_across']"), action="purge")
    assert "Purge 2 documents" in asked.text
    admin.save(Form(asked, ".//*[@name='confirmed']"))
    assert "still being erased" in admin.get(address).text
    run_jobs()
    assert admin.post(address, post="yes").status_code == 302
    assert not Collection.objects.filter(name="Old").exists()
