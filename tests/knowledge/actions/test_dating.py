import datetime
from datetime import date

from django.utils import timezone

from knowledge.actions.details import set_effective_date
from knowledge.actions.documents import reprocess_document
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.search import search
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import api_client
from tests.support.console import Console
from tests.support.documents import found, publish, run_jobs, state_of
from tests.support.files import archive


def policy(year, rate):
    return f"# Mileage\n\nEffective 1 January {year}\n\nThe rate is {rate} cents a mile."


def dating(document):
    state = state_of(document)
    return state.effective_date, state.date_source


def rates_as_of(day):
    return " ".join(each.text for each in search(OPERATOR, "mileage rate", 5, Scope(as_of=day)))


def test_a_given_date_goes_before_a_stated_one_and_that_before_the_day_of_upload(site, people):
    stated, given = (
        publish("a.md", policy(2019, 40)),
        publish("b.md", policy(2019, 41), effective_date=date(2020, 2, 2)),
    )
    assert dating(publish("c.md", "The rate rose on 1 May 2019.")) == (timezone.localdate(), "upload")
    reply = api_client(site, people.eli).get(f"/documents/{stated.pk}").json()
    assert [reply[name] for name in ("effective_date", "date_source", "date_evidence")] == [
        *("2019-01-01", "stated", "Effective 1 January 2019")
    ]
    set_effective_date(OPERATOR, stated, date(2021, 3, 3))
    for document in (stated, given):
        reprocess_document(OPERATOR, document)
    run_jobs()
    assert [dating(stated), dating(given)] == [(date(2021, 3, 3), "given"), (date(2020, 2, 2), "given")]


def test_the_files_of_an_archive_keep_their_own_dates(database):
    packed = publish("all.zip", archive({"a.md": policy(2019, 40), "b.md": "No date."}))
    a, b = packed.members.order_by("path")
    assert [dating(a), dating(b)] == [(date(2019, 1, 1), "stated"), (timezone.localdate(), "upload")]
    set_effective_date(OPERATOR, packed, date(2022, 2, 2))
    assert [dating(a), dating(b)] == [(date(2019, 1, 1), "stated"), (date(2022, 2, 2), "given")]


def test_as_of_follows_stated_dates_from_the_first_import(database):
    publish("rate.md", policy(2019, 40))
    publish("rate.md", policy(2022, 45))
    assert ["40 cents" in rates_as_of(date(2020, 6, 1)), "45 cents" in rates_as_of(date(2023, 6, 1))] == [True, True]
    assert rates_as_of(date(2018, 1, 1)) == ""


def test_an_edit_that_keeps_the_stated_date_does_not_rewrite_the_past(database):
    publish("rate.md", policy(2019, 40))
    publish("rate.md", policy(2019, 45))
    assert "40 cents" in rates_as_of(date(2020, 6, 1))
    assert "45 cents" in found("mileage rate")


def test_a_stated_date_in_the_future_hides_nothing(database):
    year = timezone.localdate().year + 2
    publish("rate.md", policy(2019, 40))
    document = publish("rate.md", policy(year, 45))
    assert dating(document) == (date(year, 1, 1), "stated")
    assert "45 cents" in found("mileage rate")
    assert "45 cents" in rates_as_of(timezone.localdate() + datetime.timedelta(1))


def test_dates_are_corrected_in_bulk(site, people):
    documents = [publish(f"{name}.md", f"About {name}.") for name in "abc"]
    admin, selection = Console(site, "admin"), [str(each.pk) for each in documents[:2]]
    fields = {"action": "correct_dates", "_selected_action": selection, "index": 0}
    assert "The day of upload" in admin.post("/admin/knowledge/document/", **fields).text
    dates = {"confirmed": 1, "for_all": "2020-01-01", selection[1]: "2021-05-05"}
    assert admin.post("/admin/knowledge/document/", **fields, **dates).status_code == 302
    assert [dating(each)[0] for each in documents] == [date(2020, 1, 1), date(2021, 5, 5), timezone.localdate()]
    undated = admin.get("/admin/knowledge/document/?state=undated").text
    assert ("c.md" in undated, "b.md" in undated) == (True, False)


def test_the_owner_is_found_and_shown_with_an_overdue_review(site, people):
    document = publish(
        "backups.md", b"---\nowner: Platform team\nreview_by: 2020-01-31\n---\n# Backups\n\nThey run nightly."
    )
    assert "Owner: Platform team" in found("who owns backups", reranked=0)
    [citation] = (
        api_client(site, people.eli).post("/ask", json={"question": "When do backups run?"}).json()["citations"]
    )
    assert (citation["properties"]["Owner"], citation["review_overdue_since"]) == ("Platform team", "2020-01-31")
    assert "was due for review on 31 Jan 2020" in Console(site, "eli").get(citation["url"]).text
    assert str(document.pk) in Console(site, "admin").get("/admin/knowledge/document/?state=review").text
