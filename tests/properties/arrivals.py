"""What the manual says becomes of a file that arrives."""

from tests.properties.model import Document, Version


class Unspecified(Exception):
    """The manual does not settle what this step does, so it is not taken. Raised before the model has changed."""


class Refused(Exception):
    """The manual says that this step is refused."""


def require(is_specified):
    if not is_specified:
        raise Unspecified


def members_of(model, origin):
    return [document for document in model.documents if origin and document.origin is origin]


def narrowed_along_with(model, document):
    """It and, if it is an archive, those of its files that were neither moved nor narrowed by hand."""
    members = members_of(model, document.contents)
    return [document, *(each for each in members if not each.moved_from and not each.was_narrowed_by_hand)]


def undercuts_a_file(model, document, people):
    """Whether these readers for an archive lie within those that one of its files was given by hand."""
    members = members_of(model, document.contents)
    return people is not None and any(each.was_narrowed_by_hand and people <= each.narrowed_to for each in members)


def moved_along_with(model, document):
    """It and, if it is an archive, those of its files that were not moved by hand."""
    return [document, *(each for each in members_of(model, document.contents) if not each.moved_from)]


def holders_of(model, file):
    return [each for each in model.documents if any(version.file == file for version in each.versions)]


def is_decided(document):
    return bool(document.moved_from) or document.narrowed_to is not None or document.state in ("withdrawn", "purged")


def copy_follows(document, sent_to):
    """Whether a copy of a moved document goes where that went. It does not go to more readers."""
    there = document.collection
    comparisons = {
        (readers <= others, readers > others)
        for readers, others in [
            (there.readers, sent_to.readers),
            (there.readers | there.managers, sent_to.readers | sent_to.managers),
        ]
    }
    require(comparisons in ({(True, False)}, {(False, True)}))
    return comparisons == {(True, False)}


def upload(model, collection, path, file, day, named=None):
    """A single upload, or with no `file` that of an archive. Returns its document."""
    document = _single_document_for(model, collection, path)
    if document is None:
        others = [each for each in model.documents if each.path == path or (file and each in holders_of(model, file))]
        others = [each for each in others if collection in (each.collection, *each.moved_from)]
        require(not any(is_decided(each) for each in others if each.origin))
        model.documents.append(document := Document(path, collection))
    require(not document.versions or document.versions[-1].day <= day)
    before = {each: each.readers for each in narrowed_along_with(model, document)}
    if named is not None:
        narrowed_to = named if document.narrowed_to is None else named & document.narrowed_to
        if not narrowed_to:
            raise Refused
        for each in before:
            each.narrowed_to = narrowed_to
    if document.state == "purged":
        document.id = None
    document.state = "live"
    if file:
        _add_version(document, file, day, before[document], is_ahead=day > model.today)
    return document, before


def bring_back(model, document):
    """Its bytes, uploaded by hand under another name."""
    require(not document.moved_from)
    copy = Document(f"copy-of-{document.path}", document.collection, narrowed_to=document.narrowed_to)
    copy.versions.append(Version(document.versions[-1].file, model.today))
    model.documents.append(copy)
    return copy


def rename(document, path):
    """By its source or archive, with the same bytes. It stays the same document."""
    if is_decided(document):
        document.origin.decided_paths.add(document.path)
    document.path = path


def receive(model, origin, day, readers_before=None):
    """All the files of a folder, an archive or a source. Only a folder says nothing by lacking one."""
    for path, file in origin.files.items():
        document = _document_for(model, origin, path, file)
        if document and document.state in ("live", "missing"):
            document.state = "live"
            _add_version(document, file, day, (readers_before or {}).get(document, document.readers))
    for document in members_of(model, origin) if origin.kind != "folder" else []:
        if document.path not in origin.files and document.state == "live":
            document.state = "missing"
            for version in document.versions:
                version.is_doubtful = True


def _single_document_for(model, collection, path):
    singles = [each for each in model.documents if each.origin is None and each.path == path]
    here = [each for each in singles if each.collection is collection]
    moved = [each for each in singles if collection in each.moved_from]
    if here or not moved:
        return here[0] if here else None
    document, there = moved[0], moved[0].collection
    require(len(moved) == 1 and not document.contents)
    # The manual does not say whether a place's readers take in its managers, or the document's own narrowing.
    comparisons = {
        (readers <= sent_to, readers > sent_to)
        for readers, sent_to in [
            (there.readers, collection.readers),
            (there.readers | there.managers, collection.readers | collection.managers),
            (document.readers, collection.readers),
        ]
    }
    require(len(comparisons) == 1)
    has_no_more_readers, is_wider = comparisons.pop()
    if has_no_more_readers:
        return document
    if not is_wider:
        raise Refused
    require(document.narrowed_to is None and document.state == "live")
    return None


def _document_for(model, origin, path, file):
    """None if the file is left out."""
    if known := [each for each in members_of(model, origin) if each.path == path]:
        return known[0]
    earlier = next(iter(holders_of(model, file)), None)
    if earlier and earlier.state in ("withdrawn", "purged"):
        return None
    place = origin.archive or origin
    document = Document(path, place.collection, origin, origin.archive and origin.archive.narrowed_to)
    if earlier and earlier.moved_from and copy_follows(earlier, place.collection):
        document.collection, document.moved_from = earlier.collection, list(earlier.moved_from)
    if earlier and earlier.was_narrowed_by_hand:
        document.narrowed_to, document.was_narrowed_by_hand = earlier.narrowed_to, True
    model.documents.append(document)
    return document


def _add_version(document, file, day, readers_before, is_ahead=False):
    last = document.versions[-1] if document.versions else None
    if last and last.file == file and not last.is_purged:
        last.is_doubtful |= last.is_withdrawn
        last.is_withdrawn = False
        return
    if last and not is_ahead:
        last.sure_readers, last.possible_readers = document.readers, readers_before | document.collection.managers
        last.is_doubtful |= not last.is_read
    document.versions.append(Version(file, day))
