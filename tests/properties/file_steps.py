"""Steps by which files arrive. Each changes the model, and then the site."""

import datetime

from tests.properties import arrivals
from tests.properties.arrivals import Refused, members_of, require
from tests.properties.cast import ADMIN, GROUPS, people_in
from tests.properties.driver import accepted, zipped
from tests.properties.model import Origin


def upload_new_file(run):
    file, collection = run.new_file(), run.pick(run.model.collections)
    _upload_single(run, collection, run.new_path(file), file, run.next_day())


def upload_file_again(run):
    """New bytes or the same, to where it is or to where it was moved from, whatever has become of it."""
    document = run.pick(each for each in run.model.documents if not each.origin and each.versions)
    collection, last, today = (
        run.pick([document.collection, *document.moved_from]),
        document.versions[-1],
        run.model.today,
    )
    if collection is document.collection and run.chance(0.2):
        return _upload_single(run, collection, document.path, last.file, today, says_day=False)
    day = run.next_day() if last.day < today else today
    if collection is document.collection and document.state == "live" and last.is_read and not last.is_doubtful:
        day = today + datetime.timedelta(days=30) if run.chance(0.25) and last.day <= today else day
    return _upload_single(run, collection, document.path, run.new_file(last.file.topic), day)


def upload_removed_bytes(run):
    """A withdrawn or purged file of a folder, by hand and under another name."""
    in_folders = [each for each in run.model.documents if each.origin and each.origin.kind == "folder"]
    document = run.pick(each for each in in_folders if each.state in ("withdrawn", "purged") and each not in run.fixed)
    require(document.narrowed_to is None or document.was_narrowed_by_hand)
    copy = arrivals.bring_back(run.model, document)
    file = copy.versions[0].file
    run.fixed |= {document, copy}
    document.origin.files.pop(document.path, None)
    run.log(f"ada uploads {file}, the bytes of {document}, as {copy}")
    reply = accepted(run.site.upload(ADMIN, copy.collection.name, copy.path, file.content))
    copy.id, run.is_settled = reply.json()["id"], False
    if copy.id == document.id:  # It may come back as the same document or as another.
        document.id = None


def add_origin(run):
    kind = run.pick(["folder", "archive", "archive", "source"])
    origin = Origin(kind, run.new_name(kind) + ".zip" * (kind == "archive"), run.pick(run.model.collections))
    for _ in range(run.random.randint(2, 3)):
        file = run.new_file()
        origin.files[run.new_path(file)] = file
    _deliver(run, origin, run.next_day())
    run.model.origins.append(origin)


def change_origin(run):
    """Some files are added, edited, removed, returned or renamed, and then all arrive again."""
    origin = run.pick(_usable_origins(run))
    if origin in run.unpacking:
        run.settle()
    members = [each for each in members_of(run.model, origin) if each not in run.fixed]
    # Files that are away, or about which there is a decision, are the ones that show faults.
    members.sort(key=lambda each: run.random.random() - 0.5 * (each.state != "live" or arrivals.is_decided(each)))
    for document in members[: run.random.randint(0, 2)]:
        edits = (
            [_edit, _edit, _remove, _remove, _rename] if document.path in origin.files else [_return, _return, _rename]
        )
        run.pick([_edit] if origin.kind == "folder" else edits)(run, origin, document)
    if run.topics and run.chance(0.3):
        _add(run, origin)
    _deliver(run, origin)


def copy_file(run):
    """The bytes of a document turn up under a new name in a folder, an archive or a source of its collection."""
    documents = [each for each in run.model.documents if each.versions and each not in run.fixed]
    document = run.pick([*filter(arrivals.is_decided, documents), *documents[:1]])
    archive = document.origin and document.origin.archive
    require(document.state != "missing" and document.versions[-1].day <= run.model.today)
    require(document.narrowed_to is None or document.was_narrowed_by_hand)
    require(not archive or (not archive.moved_from and archive.state == "live"))
    home = document.origin.collection if document.origin else [*document.moved_from, document.collection][0]
    if document.moved_from:
        arrivals.copy_follows(document, home)  # Raises if the manual does not say, while the model is unchanged.
    plain = [each for each in _usable_origins(run) if not (each.archive and arrivals.is_decided(each.archive))]
    folder = Origin("folder", run.new_name("folder"), home)
    origin = run.pick([*(each for each in plain if each.collection is home), folder])
    require(origin is not document.origin or document.path in origin.files)
    run.settle()
    file = document.versions[-1].file
    origin.files[f"{run.new_name('copy')}.md"] = file
    run.model.origins += [folder] if origin is folder else []
    _deliver(run, origin, may_name_readers=False)
    run.fixed.update(arrivals.holders_of(run.model, file))
    run.settle()


def _usable_origins(run):
    return [origin for origin in run.model.origins if origin.archive not in run.fixed]


def _add(run, origin):
    file = run.new_file()
    path = run.new_path(file)
    if path not in {*origin.decided_paths, *(each.path for each in members_of(run.model, origin))}:
        origin.files[path] = file


def _edit(run, origin, document):
    origin.files[document.path] = run.new_file(document.versions[-1].file.topic)


def _remove(run, origin, document):
    if len(origin.files) > 1 or origin.kind == "source":
        del origin.files[document.path]


def _return(run, origin, document):
    last = document.versions[-1].file
    origin.files[document.path] = last if run.chance(0.6) else run.new_file(last.topic)


def _rename(run, origin, document):
    """At once, or after an absence."""
    file = document.versions[-1].file
    if origin.files.get(document.path, file) == file:
        origin.files.pop(document.path, None)
        arrivals.rename(document, f"{run.new_name(file.topic)}.md")
        origin.files[document.path] = file
        if document.state in ("withdrawn", "purged"):
            run.fixed.add(document)


def _named_readers(run, may_name=True):
    groups = run.random.sample(sorted(GROUPS), run.random.randint(1, 2)) if may_name and run.chance(0.25) else []
    return groups, people_in(groups) if groups else None


def _upload_single(run, collection, path, file, day, says_day=True):
    require(not any(each.path == path and not each.origin for each in run.fixed))
    groups, named = _named_readers(run)
    said = f"uploads {file} of {day} as {collection}//{path}" + f" for {groups}" * bool(groups)
    fields = {"groups": groups, "effective_date": says_day and str(day)}
    try:
        document, _ = arrivals.upload(run.model, collection, path, file, day, named)
    except Refused:
        run.log(f"ada {said}, which is to be refused")
        reply = run.site.upload(ADMIN, collection.name, path, file.content, **fields)
        run.check("an upload that would widen is refused", reply.is_client_error, f"it gave {reply.status_code}")
        return
    person = run.actor_in(collection, document.collection) if not _was_purged(document) else ADMIN
    run.log(f"{person} {said}")
    _note_id(run, document, run.site.upload(person, collection.name, path, file.content, **fields))


def _deliver(run, origin, day=None, may_name_readers=True):
    model, site = run.model, run.site
    if origin.kind == "source":
        run.log(f"sync {origin} into {origin.collection}: {origin.files}")
        arrivals.receive(model, origin, model.today)
        site.sync(origin)
        run.is_settled = False
        run.identify()
    elif origin.kind == "folder":
        _upload_folder(run, origin)
    else:
        _upload_archive(run, origin, day, may_name_readers)


def _upload_folder(run, folder):
    person, day = run.actor_in(folder.collection), run.next_day()
    held = {each.path: each.versions[-1].file for each in members_of(run.model, folder)}
    if any(each.moved_from for each in run.model.documents):
        person = ADMIN  # A manager may not add a version in a collection that is not theirs.
    run.log(f"{person} uploads {folder} of {day} to {folder.collection}: {folder.files}")
    arrivals.receive(run.model, folder, day)
    taken = {each.path: each for each in members_of(run.model, folder) if each.state == "live"}
    for path, file in folder.files.items():
        fields = {"folder": folder.name, "effective_date": held.get(path) != file and str(day)}
        reply = run.site.upload(person, folder.collection.name, path, file.content, **fields)
        if path in taken:
            _note_id(run, taken[path], reply)
        else:
            run.check("a decision outlives the file", accepted(reply).json()["id"] is None, f"{path} was let in")
            run.is_settled = False


def _upload_archive(run, origin, day, may_name_readers):
    """Only its first version says a day, since the manual does not say if a later one would redate its files."""
    archive = origin.archive
    collection = archive.collection if archive else origin.collection
    groups, named = _named_readers(run, may_name_readers and not run.fixed & set(members_of(run.model, origin)))
    if archive and named:
        common = named if archive.narrowed_to is None else named & archive.narrowed_to
        if not common or arrivals.undercuts_a_file(run.model, archive, common):
            groups, named = [], None
    person = ADMIN if archive else run.actor_in(collection)
    said = f"{person} uploads {origin} of {day or 'today'} to {collection}" + f" for {groups}" * bool(groups)
    run.log(f"{said}: {origin.files}")
    origin.archive, before = arrivals.upload(run.model, collection, origin.name, None, run.model.today, named)
    origin.archive.contents = origin
    arrivals.receive(run.model, origin, day or run.model.today, before)
    fields = {"groups": groups, "effective_date": day and str(day)}
    _note_id(run, origin.archive, run.site.upload(person, collection.name, origin.name, zipped(origin.files), **fields))
    run.unpacking.add(origin)


def _was_purged(document):
    return any(version.is_purged for version in document.versions)


def _note_id(run, document, reply):
    given, run.is_settled = accepted(reply).json()["id"], False
    others = [each for each in run.model.documents if each is not document and each.id == given]
    is_right = given and document.id in (None, given) and not others
    run.check("one document for each file", is_right, f"{document} got the id {given}, which is that of {others}")
    document.id = given
