"""Who may read what, as docs/access.md says it. Nothing here comes from Ragsite's code.

Where the manual leaves room, a rule gives two bounds: what a person must find, and what they may.
"""

import datetime
from dataclasses import dataclass, field

from tests.properties.cast import ADMIN, EVERYONE
from tests.properties.files import File


@dataclass(eq=False)
class Collection:
    name: str
    readers: frozenset
    managers: frozenset = frozenset()
    has_open_history: bool = False

    def __repr__(self):
        return self.name


@dataclass(eq=False)
class Origin:
    """A folder, an archive or a source, with the files that it holds now."""

    kind: str
    name: str
    collection: Collection
    files: dict = field(default_factory=dict)
    decided_paths: set = field(default_factory=set)  # Given up by renamed files about which there is a decision.
    archive: "Document | None" = None
    id: str | None = None

    def __repr__(self):
        return f"{self.kind} {self.name}"


@dataclass(eq=False)
class Version:
    file: File
    day: datetime.date
    # The readers that it keeps once a newer version has arrived.
    sure_readers: frozenset = EVERYONE
    possible_readers: frozenset = EVERYONE
    is_read: bool = False
    is_withdrawn: bool = False
    is_purged: bool = False
    # It was replaced before it had been read, or was away for a while, so history may or may not have it.
    is_doubtful: bool = False


@dataclass(eq=False)
class Document:
    path: str
    collection: Collection
    origin: Origin | None = None  # None for a single upload.
    narrowed_to: frozenset | None = None
    versions: list = field(default_factory=list)
    state: str = "live"  # Or "missing" from its origin, "withdrawn" or "purged".
    moved_from: list = field(default_factory=list)
    was_narrowed_by_hand: bool = False
    contents: Origin | None = None  # If it is an archive, which has no words of its own.
    successor: "Document | None" = None
    has_lost_successor: bool = False  # The middle of a chain was purged, and the manual does not say what follows.
    id: str | None = None

    def __repr__(self):
        return f"{self.collection}/{self.origin.name if self.origin else ''}/{self.path}"

    @property
    def readers(self):
        return self.collection.readers & (EVERYONE if self.narrowed_to is None else self.narrowed_to)

    @property
    def kept_versions(self):
        return [version for version in self.versions if not version.is_purged]

    def is_managed_by(self, person):
        return person == ADMIN or person in self.collection.managers

    def admits(self, person, version, surely=False):
        kept = version.sure_readers if surely else version.possible_readers
        return self.is_managed_by(person) or person in self.readers & kept

    def shows_history_to(self, person):
        return self.is_managed_by(person) or self.collection.has_open_history

    def successors(self):
        return [self.successor, *self.successor.successors()] if self.successor else []

    def versions_in_effect(self, day):
        """The last version that had taken effect, then those that stand in for it if it is doubtful."""
        found = []
        for version in reversed(self.kept_versions if self.state == "live" else []):
            if version.day <= day and not version.is_withdrawn:
                found.append(version)
                if not version.is_doubtful:
                    break
        return found

    def serving(self, today):
        return next(iter(self.versions_in_effect(today)), None)


@dataclass
class Model:
    today: datetime.date
    collections: list = field(default_factory=list)
    origins: list = field(default_factory=list)
    documents: list = field(default_factory=list)

    def versions(self):
        return [(document, version) for document in self.documents for version in document.kept_versions]

    def must_open(self, person):
        """The live version of each document whose text and original this person gets."""
        live = {document: document.serving(self.today) for document in self.documents}
        return {each: version for each, version in live.items() if version and each.admits(person, version, True)}

    def must_find(self, person, day=None):
        """The words that a search gives, today or as of another day."""
        if day is None:
            return {
                version.file.word
                for document, version in self.must_open(person).items()
                if not self._is_superseded(document)
                and not any(each.has_lost_successor for each in [document, *document.successors()])
            }
        return {
            version.file.word
            for document in self.documents
            if not document.successor and not document.has_lost_successor
            for version in document.versions_in_effect(day)[:1]
            if document.shows_history_to(person) or version.day > self.today
            if not version.is_doubtful and document.admits(person, version, True)
        }

    def may_find(self, person, day=None):
        return {
            version.file.word
            for document in self.documents
            if day or not self._is_superseded(document)
            for version in (document.versions_in_effect(day) if day else [document.serving(self.today)])
            if version and self._may_open(person, document, version)
        }

    def may_find_meanwhile(self, person):
        """While the worker is behind, an earlier version may still serve, and so may a file that an archive dropped."""
        versions = [(each, version) for each, version in self.versions() if not version.is_withdrawn]
        return {version.file.word for each, version in versions if each.admits(person, version)}

    def may_open(self, person):
        """The words of every file that this person may see whole, by some route."""
        return {version.file.word for each, version in self.versions() if self._may_open(person, each, version)}

    def may_see_quoted(self, person):
        """The words that a stored answer may show to its asker or its reviewer."""
        return {version.file.word for each, version in self.versions() if each.admits(person, version)}

    def words_of_documents_open_to(self, person):
        """Those of every version, whichever readers it has kept."""
        return {
            version.file.word
            for each, version in self.versions()
            if each.is_managed_by(person) or person in each.readers
        }

    def purged_words(self):
        every = {version.file.word for document in self.documents for version in document.versions}
        return every - {version.file.word for _, version in self.versions()}

    def _may_open(self, person, document, version):
        if document.is_managed_by(person):
            return True
        if document.state != "live" or version.is_withdrawn or not document.admits(person, version):
            return False
        is_current = version in (document.serving(self.today), document.versions[-1])
        return is_current or document.collection.has_open_history

    def _is_superseded(self, document):
        return any(successor.state == "live" for successor in document.successors())
