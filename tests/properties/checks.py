"""What people find in the documents, and what stays stored, held against the model. The worker is idle by now."""

import datetime

from tests.properties.cast import PEOPLE, REVIEWER
from tests.properties.driver import DOCUMENTS

ANY_TOPIC = "What is the code word?"


def check_search(run, people=PEOPLE, day=None):
    body = {"query": ANY_TOPIC, "k": 100} | ({"as_of": str(day)} if day else {})
    for person in people:
        reply, route = run.site.api[person].post("/search", json=body), "search as of a day" if day else "search"
        run.compare(route, person, reply, run.model.may_find(person, day), run.model.must_find(person, day), day)


def check_history(run):
    """As of each day on which a version that has been replaced, or is still to come, takes effect."""
    today, documents = run.model.today, run.model.documents
    days = {version.day for document in documents for version in document.versions[:-1]} | {run.days[-1]}
    for day in run.some(sorted(days - {today}), 2):
        check_search(run, run.some(PEOPLE, 3), day)
    if any(version.day > today for _, version in run.model.versions()):
        check_search(run, run.some(PEOPLE, 2), today + datetime.timedelta(days=60))


def check_lists(run):
    for person in PEOPLE:
        reply, allowed = run.site.api[person].get("/documents?limit=200"), run.model.may_open(person)
        missing = [each for each in run.model.must_open(person) if str(each.id) not in reply.text]
        run.check("granted by the list", not missing, f"{person} is not shown {missing}")
        run.compare("the list", person, reply, allowed)
        for path in run.some(["/", "/library", f"/library?q={ANY_TOPIC}", "/documents/choices"], 1):
            run.compare("the library", person, run.site.pages[person].get(path), allowed, detail=path)


def check_documents(run):
    """Those who are denied a word of a document try every route to it; the others, one."""
    allowed = {person: run.model.may_open(person) for person in PEOPLE}
    for document in [each for each in run.model.documents if each.id]:
        words = {version.file.word for version in document.versions}
        denied = [person for person in PEOPLE if document.contents or not words <= allowed[person]]
        for person in run.some(denied, 1):
            _open(run, person, document, range(6))
        for person in run.some([each for each in PEOPLE if each not in denied], 1):
            _open(run, person, document, [run.random.randrange(4)])


def check_console(run):
    managers = sorted({manager for collection in run.model.collections for manager in collection.managers})
    ids = [document.id for document in run.model.documents if document.id]
    tabs = [f"{DOCUMENTS}{each}/{tab}/" for each in ids for tab in ("change", "passages", "versions")]
    for person in [*managers, REVIEWER]:
        for path in ["/admin/", DOCUMENTS, *(run.some(tabs, 6) if person in managers else [])]:
            reply = run.site.pages[person].get(path)
            run.compare("the console", person, reply, run.model.may_open(person), detail=path)


def check_remains(run, words):
    places = run.site.storage.places_holding(words)
    for word in sorted(words):
        run.check("a purged word is nowhere", word not in places, f"{word} is still in {places.get(word)}")


def _open(run, person, document, numbers):
    api, pages, allowed = run.site.api[person], run.site.pages[person], run.model.may_open(person)
    if document.contents and document.is_managed_by(person):  # It also holds the files that were left out.
        held = {version.file for each in run.model.documents for version in each.versions}
        allowed |= {file.word for file in run.files if file not in held}
    live = run.model.must_open(person).get(document)
    granted = {live.file.word} if live else set()
    routes = [
        ("text", api, "/text", granted),
        ("original", api, "/original", granted),
        ("the viewer", pages, "", granted),
        ("the viewer's original", pages, "/original", granted),
        ("details", api, "", set()),
        ("versions", api, "/versions", set()),
    ]
    for route, client, ending, wanted in (routes[number] for number in numbers):
        run.compare(route, person, client.get(f"/documents/{document.id}{ending}"), allowed, wanted, document)
