"""Steps by which admins and managers decide about documents. Each changes the model, and then the site."""

from tests.properties import decisions
from tests.properties.arrivals import holders_of, members_of, require
from tests.properties.cast import ADMIN, EVERYONE, GROUPS, MANAGER, people_in
from tests.properties.driver import accepted
from tests.properties.model import Collection


def make_collections(run):
    """One that is open, one that is closed and one that has a manager."""
    for stem, groups in {"Open": [], "Closed": ["HR"], "Managed": _some_groups(run)}.items():
        collection = Collection(f"{stem}-{run.seed}", people_in(groups, everyone=not groups))
        collection.has_open_history = run.chance(0.5)
        if stem == "Managed" and run.site.knows_managers_and_history:
            collection.managers = frozenset({MANAGER})
        managers = run.pick([{"users": [MANAGER]}, {"groups": ["Office"]}])
        fields = {"groups": groups, "everyone": not groups, "open_history": collection.has_open_history}
        fields |= {"managers": managers} if collection.managers else {}
        run.log(f"ada makes {collection}: {fields}")
        run.model.collections.append(collection)
        run.site.save_collection(collection.name, **fields)


def change_collection(run):
    collection = run.pick(run.model.collections)
    if run.chance(0.4):
        collection.has_open_history = not collection.has_open_history
        fields = {"open_history": collection.has_open_history}
    else:
        run.settle() if run.unpacking else None
        groups, earlier = [] if run.chance(0.4) else _some_groups(run), run.chance(0.25)
        decisions.set_collection_readers(run.model, collection, people_in(groups, everyone=not groups), earlier)
        fields = {"groups": groups, "everyone": not groups, "earlier_versions": earlier}
    run.log(f"ada changes {collection}: {fields}")
    run.site.save_collection(collection.name, **fields)


def change_readers(run):
    document = _pick_document(run, ["live"], may_race=True)
    groups, users = _some_groups(run), [run.pick(sorted(EVERYONE))] * run.chance(0.2)
    is_opened = document.narrowed_to is not None and run.chance(0.5)
    earlier, person = run.chance(0.25), run.actor_in(document.collection)
    decisions.narrow(run.model, document, None if is_opened else people_in(groups, users), earlier)
    readers = None if is_opened else {"groups": groups, "users": users}
    said = f"{person} gives {document} to {readers or 'all'}" + ", earlier versions too" * earlier
    if not earlier and not users and run.chance(0.4):
        run.log(f"{said}, in the console")
        run.site.narrow_in_console(person, document.id, None if is_opened else groups)
    else:
        run.log(said)
        run.site.change(person, document.id, earlier, readers=readers)


def move(run):
    document, collection = _pick_document(run, ["live"], may_race=True), run.pick(run.model.collections)
    earlier = run.chance(0.25)
    said = f"ada moves {document} to {collection}" + ", earlier versions too" * earlier
    decisions.move(run.model, document, collection, earlier)
    if not earlier and run.chance(0.4):
        run.log(f"{said}, in the console")
        run.site.move_in_console(ADMIN, document.id, collection.name)
    else:
        run.log(said)
        run.site.change(ADMIN, document.id, earlier, collection=collection.name)


def supersede(run):
    newer, older = _pick_document(run, ["live"]), _pick_document(run, ["live"])
    require(newer.versions and older.versions and newer.versions[-1].day <= run.model.today)
    decisions.supersede(newer, older)
    run.log(f"ada says that {newer} supersedes {older}")
    run.site.supersede(newer.id, older.id)


def withdraw(run):
    document = _pick_document(run, ["live", "missing"])
    person, is_in_console = run.actor_in(document.collection), document.state == "missing" or run.chance(0.5)
    person = ADMIN if document.contents else person
    decisions.withdraw(run.model, document)
    run.log(f"{person} withdraws {document}")
    if is_in_console:
        run.site.pages[person].press("document", document.id, "withdraw")
    else:
        accepted(run.site.api[person].delete(f"/documents/{document.id}"))
    run.is_settled = False


def restore(run):
    document = _pick_document(run, ["withdrawn"])
    person = ADMIN if document.contents else run.actor_in(document.collection)
    decisions.restore(run.model, document)
    run.log(f"{person} restores {document}")
    run.site.pages[person].press("document", document.id, "restore")
    run.unpacking |= {document.contents} if document.contents else set()
    run.is_settled = False


def purge(run):
    left_out_copies = [each for each in run.fixed if each.state == "withdrawn" and _has_no_twin(run, each)]
    document = _pick_document(run, ["live", "missing", "withdrawn"], may_race=True, despite_copies=left_out_copies)
    doomed = [document, *(members_of(run.model, document.contents) if document.contents else ())]
    words = {version.file.word for each in doomed for version in each.versions}
    for conversation in run.conversations:
        conversation.may_be_erased |= bool(conversation.within_reach & words)
    decisions.purge(run.model, document)
    run.fixed |= {document, *members_of(run.model, document.contents)} if document.contents else set()
    run.log(f"ada purges {document}")
    run.site.admin.press("document", document.id, "purge")
    run.is_settled = False


def open_form(run):
    """Its page stays open in another tab, to be saved some steps later."""
    document = _pick_document(run, ["live"])
    run.log(f"ada opens the page of {document}")
    run.open_forms.append((document, run.site.admin.document_form(document.id)))


def save_old_form(run):
    """With only a tag added. The site may show a conflict, but no reader changes."""
    require(run.open_forms)
    document, form = run.open_forms.pop(0)
    run.log(f"ada adds a tag on the page of {document} that was opened before")
    reply = run.site.admin.submit(form, tags="checked")
    run.check("no request fails", not reply.is_server_error, f"saving the old form gave {reply.status_code}")
    run.check("an old form widens nothing", "confirm-widening" not in reply.text, "it asks to widen")


def _some_groups(run):
    return run.random.sample(sorted(GROUPS), run.random.randint(1, 2))


def _has_no_twin(run, document):
    return document.versions and holders_of(run.model, document.versions[-1].file) == [document]


def _pick_document(run, states, may_race=False, despite_copies=()):
    """Waits for an archive to be unpacked, unless the outcome is the same either way."""
    fixed = run.fixed - set(despite_copies)
    free = [each for each in run.model.documents if not fixed & {each, *members_of(run.model, each.contents)}]
    free = [each for each in free if each.state in states]
    # Faults come from several acts on one document.
    touched = [each for each in free if each in run.touched[-3:] or len(each.versions) > 1 or each.contents]
    document = run.pick(free + 2 * touched)
    members = members_of(run.model, document.contents)
    is_first_unpacking = members and not any(member.id for member in members)
    if run.unpacking & {document.origin, document.contents} and not (may_race and is_first_unpacking):
        run.settle()
    require(document.id)
    run.touched.append(document)
    return document
