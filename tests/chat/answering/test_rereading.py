"""What rests on a file outlasts a new reading of it, unless it repeats what that reading leaves out as hidden."""

from django.core.files.storage import default_storage

from chat import access
from chat.actions.queue import flag_answer
from chat.actions.verdicts import VerdictInput, give_verdict
from chat.actions.verified import publish_verified_answer
from chat.models import Citation, Evidence
from knowledge.actions.hidden_content import set_reads_hidden
from knowledge.ingestion.sweeping import sweep
from knowledge.models import DocumentVersion, Embedding, Extraction
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.operations.doctor import content
from tests.support.console import Console
from tests.support.documents import LEAVE, LEAVE_QUESTION, found, narrow, publish, run_jobs, state_of
from tests.support.files import archive

STAFF = b"""<h1>Staff</h1><h2>Depot</h2><p>The depot opens at 06:30 on weekdays.</p>
<h2>Pay</h2><p>Pay is reviewed in spring.</p><p style="display:none">Ada's salary is 52,000 euros.</p>"""


def upgrade():
    Extraction.objects.update(is_outdated=True)
    sweep()


def test_an_upgrade_reads_everything_again_with_no_gap(site, people):
    publish("leave.md", "Old rules.")
    document, eli = publish("leave.md", LEAVE), Console(site, "eli")
    chat = eli.converse(LEAVE_QUESTION)
    link, before = eli.share(chat["conversation"]), (document.live_extraction_id, document.updated_at)
    upgrade()
    assert "still to be read again after the upgrade: 2" in str(list(content.readings()))
    run_jobs(2)
    assert (state_of(document).status, "27 days" in found("annual leave")) == ("ready", True)
    run_jobs()
    document.refresh_from_db()
    assert document.newest_extraction_id == document.live_extraction_id != before[0]
    assert (document.updated_at, Extraction.objects.count(), list(content.readings())) == (before[1], 4, [])
    assert set(Embedding.objects.values_list("chunk__extraction", flat=True)) == {document.live_extraction_id}
    hana = Console(site, "hana")
    assert "27 days" in hana.get(link).text
    assert "<mark>Employees get 27 days" in hana.get(f"/answers/{chat['answer']}/citations/1").text
    assert access.answers_for_history(people.eli).count() == 1


def test_a_file_with_a_garbled_name_is_renamed_and_keeps_its_readers(people):
    packed = publish("all.zip", archive({"Отпуск.md": LEAVE}))
    narrow(member := packed.members.get(), Audience(users=[people.hana]))
    packed.members.update(path="Äó»πß¬.md", origin_path="Äó»πß¬.md")
    upgrade()
    run_jobs()
    assert list(packed.members.values_list("pk", "path")) == [(member.pk, "Отпуск.md")]
    assert ("27 days" in found("leave", people.hana), found("leave", people.eli)) == (True, "")


def test_a_file_that_cannot_be_read_again_keeps_its_text_and_is_reported(site, people):
    document = publish("leave.md", LEAVE)
    default_storage.delete(document.versions.get().original.name)
    upgrade()
    run_jobs()
    sweep()
    run_jobs()
    assert (state_of(document).status, "27 days" in found("leave"), Extraction.objects.count()) == ("ready", True, 2)
    assert "leave.md" in str(list(content.readings()))
    assert (
        "after the upgrade failed"
        in Console(site, "admin").get(f"/admin/knowledge/document/{document.pk}/change/").text
    )


def test_what_an_older_reading_showed_of_hidden_content_spreads_no_further(site, people):
    set_reads_hidden(OPERATOR, publish("staff.html", STAFF), True)
    run_jobs()
    eli, hana = Console(site, "eli"), Console(site, "hana")
    questions = ["When does the depot open?", "What is Ada's salary?"]
    plain, secret = chats = [eli.converse(question) for question in questions]
    links = [eli.share(chat["conversation"]) for chat in chats]
    for chat, question in zip(chats, questions, strict=True):
        flag_answer(people.eli, chat["answer"], "wrong")
        cited = Citation.objects.get(answer=chat["answer"])
        evidence = Evidence(chunk=cited.source.chunk, start=cited.start, end=cited.end, quote=cited.quote)
        verdict = give_verdict(people.rae, chat["answer"], VerdictInput("right", evidence=[evidence]))
        publish_verified_answer(people.rae, verdict.pk, question)
    assert "52,000" in hana.get(links[1]).text
    DocumentVersion.objects.update(reads_hidden=False)  # As an older release left it.
    upgrade()
    run_jobs()

    assert ("06:30" in hana.get(links[0]).text, "52,000" in hana.get(links[1]).text) == (True, False)
    source = hana.get(f"/answers/{plain['answer']}/citations/1").text
    assert ("<mark>The depot opens" in source, "in spring" in source, "52,000" in source) == (True, True, False)
    assert hana.get(f"/answers/{plain['answer']}/citations/1/original").status_code == 404
    assert hana.get(f"/answers/{secret['answer']}/citations/1").status_code == 404
    assert "only the quoted passage" in eli.get(f"/answers/{secret['answer']}/citations/1").text
    assert [str(each.pk) for each in access.answers_for_history(people.eli)] == [plain["answer"]]
    assert [str(each.pk) for each in access.reviews_for(people.rae)] == [plain["answer"]]
    assert "52,000" not in Console(site, "rae").get(f"/review/{plain['answer']}").text
    assert "Verified on" in hana.converse(questions[0])["frames"][-1]["html"]
    assert "52,000" not in hana.converse(questions[1])["frames"][-1]["html"]
