"""What the manual says follows from an admin's or a manager's act."""

from contextlib import contextmanager

from tests.properties.arrivals import (
    members_of,
    moved_along_with,
    narrowed_along_with,
    receive,
    require,
    undercuts_a_file,
)


@contextmanager
def changing_readers(documents, with_earlier_versions):
    before = {document: document.readers for document in documents}
    yield
    for document in documents if with_earlier_versions else []:
        for version in document.versions[:-1]:
            version.possible_readers |= document.readers
            version.sure_readers = (version.sure_readers & document.readers) | (document.readers - before[document])


def set_collection_readers(model, collection, readers, with_earlier_versions):
    with changing_readers([each for each in model.documents if each.collection is collection], with_earlier_versions):
        collection.readers = readers


def narrow(model, document, people, with_earlier_versions):
    """With no `people`, all the collection's readers get it."""
    require(people != document.narrowed_to and not undercuts_a_file(model, document, people))
    archive = document.origin and document.origin.archive
    require(people is not None or not archive or archive.narrowed_to is None)
    affected = narrowed_along_with(model, document)
    with changing_readers(affected, with_earlier_versions):
        for each in affected:
            each.narrowed_to = people
    document.was_narrowed_by_hand = people is not None


def move(model, document, collection, with_earlier_versions):
    require(collection is not document.collection)
    archive = document.origin and document.origin.archive
    require(not archive or collection not in (archive.collection, *document.moved_from))
    require(all(each.collection is not collection for each in members_of(model, document.contents)))
    affected = moved_along_with(model, document)
    others = [each for each in model.documents if each not in affected]
    taken = {each.path for each in others if collection in (each.collection, *each.moved_from)}
    require(not taken & {each.path for each in affected})
    if document.origin and not archive and collection is document.origin.collection:
        document.moved_from = []
    else:
        document.moved_from = [each for each in [*document.moved_from, document.collection] if each is not collection]
    with changing_readers(affected, with_earlier_versions):
        for each in affected:
            each.collection = collection


def supersede(newer, older):
    require(older not in (newer, *newer.successors()) and older.successor is None)
    older.successor = newer


def withdraw(model, document):
    document.state = "withdrawn"
    members = [each for each in members_of(model, document.contents) if each.state == "live"]
    for each in members:
        each.state = "missing"
    for each in (document, *members):
        for version in each.versions:
            version.is_doubtful |= version.is_withdrawn or not version.is_read
            version.is_withdrawn = True


def restore(model, document):
    origin = document.origin
    if origin and origin.kind != "folder":
        is_unchanged = origin.files.get(document.path) == document.versions[-1].file
        require(is_unchanged and (not origin.archive or origin.archive.state == "live"))
    document.state = "live"
    members = [each for each in members_of(model, document.contents) if each.path in document.contents.files]
    for each in (document, *(member for member in members if member.state == "missing")):
        for version in each.versions:
            version.is_withdrawn = False
    if document.contents:
        receive(model, document.contents, model.today)


def purge(model, document):
    """An archive takes every file that it ever held. A file takes its archive, but not the other files."""
    doomed = [document, *members_of(model, document.contents)]
    if document.origin and document.origin.archive:
        doomed.append(document.origin.archive)
    for each in doomed:
        for older in model.documents:
            if older.successor is each:
                older.successor, older.has_lost_successor = None, each.successor is not None or each.has_lost_successor
        each.state, each.successor = "purged", None
        for version in each.versions:
            version.is_purged = True
