"""Gives stored documents their origins, lists of readers and decisions, and closes what earlier releases left open.

Much of this was never stored but in the audit log, so it is worked out from there.
"""

import datetime
import hashlib
import json
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from django.db import migrations, models
from django.utils import timezone

# An upload that named readers logged them just before its version, so those were not the earlier version's.
SAME_UPLOAD = datetime.timedelta(seconds=1)
UNPACKING_GAP = datetime.timedelta(minutes=10)
ABOUT_DOCUMENTS = ("uploaded", "withdrawn", "restored", "purged", "permissions_changed")


class Upgrade:
    def __init__(self, apps: Any) -> None:
        self.apps = apps
        self.Document, self.Origin, self.Decision = map(self.model, ("Document", "Origin", "Decision"))
        self.unknown = self.Origin.objects.create(kind="unknown")
        self.collections = {each.name: each for each in self.model("Collection").objects.all()}
        self.groups = dict(apps.get_model("auth", "Group").objects.values_list("name", "pk"))
        self.users = dict(apps.get_model("accounts", "User").objects.values_list("username", "pk"))
        self.log = list(
            apps.get_model("accounts", "AuditEvent").objects.filter(action__in=ABOUT_DOCUMENTS).order_by("pk")
        )
        self.events = defaultdict(list)  # By a document's id, or by "collection NAME".
        for event in self.log:
            self.events[event.details.get("id") or event.subject].append(event)

    def model(self, name: str) -> Any:
        return self.apps.get_model("knowledge", name)

    def run(self) -> None:
        self.fill_origins()
        self.purge_dropped_members()
        for document in self.documents_with_a_past().select_related("collection").iterator():
            versions, events = list(document.versions.order_by("number")), self.events[str(document.pk)]
            if document.restricted:
                named = (
                    each.values_list("pk", flat=True) for each in (document.allowed_groups, document.allowed_users)
                )
                document.narrowed_to = self.reader_list(*named)
            document.has_mixed_origins = len(versions) > 1 and self.has_mixed_origins(document, versions)
            if document.superseded_from and not self.has_serving_successor(document):
                document.superseded_from = None
            self.close_earlier_versions(document, versions, events)
            document.save()
            self.record_decisions(document, sorted({version.sha256 for version in versions}), events)
        self.record_purges()
        titled = self.apps.get_model("admin", "LogEntry").objects.filter(content_type__model="document")
        titled.delete()  # The audit log has the same changes, without the titles.

    def documents_with_a_past(self) -> Any:
        """Most have one version and no decision, and so need nothing but their origin."""
        moved = {event.details["id"] for event in self.log if "moved_to" in event.details}
        items = self.model("SourceItem").objects.exclude(document__collection=models.F("source__collection"))
        replaced = self.model("DocumentVersion").objects.filter(number__gt=1)
        has_past = models.Q(restricted=True) | models.Q(withdrawn_at__isnull=False) | models.Q(pk__in=moved)
        has_past |= models.Q(superseded_from__isnull=False) | models.Q(pk__in=replaced.values("document"))
        return self.Document.objects.filter(has_past | models.Q(pk__in=items.values("document")), purged_at=None)

    def fill_origins(self) -> None:
        documents = self.Document.objects
        documents.update(origin=self.unknown, origin_path=models.F("path"))
        for source in self.model("Source").objects.all():
            location = json.dumps([source.kind, source.collection_id, source.settings], sort_keys=True)
            source.origin = self.Origin.objects.create(kind="source", name=source.name, location=location)
            source.save(update_fields=["origin"])
            documents.filter(source_item__source=source).update(origin=source.origin)
        # A file that an archive had dropped belongs to it again, so that a purge of the archive reaches it.
        for dropped in documents.filter(archive=None, is_missing=True, source_item=None, copies_in__isnull=False):
            documents.filter(pk=dropped.pk).update(archive=dropped.copies_in.latest("created_at"))
        for archive in documents.filter(members__isnull=False).distinct():
            origin = self.Origin.objects.get_or_create(kind="archive", name=archive.path, parent=archive.origin)[0]
            archive.members.filter(source_item=None).update(origin=origin)

    def purge_dropped_members(self) -> None:
        """Purges the files that an archive had dropped before it was purged itself. The worker's sweep erases them.

        Such a file was added while the archive was unpacked, and withdrawn while a later version of it was.
        """
        archives = {
            key: events[0].subject
            for key, events in self.events.items()
            if events[-1].action == "purged" and events[-1].subject.lower().endswith(".zip")
        }
        added, dropped = defaultdict(set), defaultdict(set)
        unpacking: dict[str, Any] = {}  # Each archive's latest upload.
        for event in self.log:
            key = event.details.get("id")
            if key in archives:
                unpacking.pop(key, None)
                if event.action == "uploaded":
                    unpacking[key] = event
            elif key and not event.actor:
                for archive, upload in unpacking.items():
                    is_beside = PurePosixPath(event.subject).is_relative_to(PurePosixPath(archives[archive]).parent)
                    is_here = upload.details["collection"] == event.details["collection"]
                    if is_beside and is_here and event.at - upload.at < UNPACKING_GAP:
                        if event.action == "uploaded" and event.details["version"] == 1:
                            added[key].add((archive, upload.details["version"]))
                        elif event.action == "withdrawn":
                            dropped[key].add((archive, upload.details["version"]))
        left = self.Document.objects.filter(is_missing=True, archive=None, source_item=None, purged_at=None)
        for document in left.filter(pk__in=list(dropped)):
            key = str(document.pk)
            if any(
                archive == other and first < later for archive, first in added[key] for other, later in dropped[key]
            ):
                event = self.apps.get_model("accounts", "AuditEvent").objects.create(
                    action="purged", subject=document.path, details={"id": key, "collection": document.collection.name}
                )
                self.events[key].append(event)
                path = f"../{key}"
                left.filter(pk=key).update(purged_at=timezone.now(), path=path, origin_path=path)

    def has_mixed_origins(self, document: Any, versions: list[Any]) -> bool:
        """Archives and sources added their versions as nobody, and none before they existed themselves."""
        holders = list(document.copies_in.values_list("created_at", flat=True))
        holders += self.model("Source").objects.filter(items__document=document).values_list("created_at", flat=True)
        was_uploaded = any(version.uploaded_by_id for version in versions)
        if not holders:
            return document.is_missing and was_uploaded
        return len(holders) > 1 or was_uploaded or versions[0].created_at < holders[0]

    def has_serving_successor(self, document: Any) -> bool:
        seen = set()
        while (document := document.superseded_by) and document.pk not in seen:
            if document.live_extraction_id and not document.withdrawn_at:
                return True
            seen.add(document.pk)
        return False

    def close_earlier_versions(self, document: Any, versions: list[Any], events: list[Any]) -> None:
        withdrawn_at = None
        stays_withdrawn: dict[int, Any] = {}
        for event in events:
            if event.action == "uploaded" and withdrawn_at:  # A new version over a withdrawn one.
                stays_withdrawn = dict.fromkeys(range(event.details["version"]), withdrawn_at) | stays_withdrawn
            withdrawn_at = {"withdrawn": event.at, "restored": None}.get(event.action, withdrawn_at)
        for version, successor in zip(versions, [*versions[1:], None], strict=True):
            version.withdrawn_at = stays_withdrawn.get(version.number, document.withdrawn_at)
            version.replaced_at = successor and successor.created_at
            if version.withdrawn_at or version.replaced_at:
                version.save(update_fields=["withdrawn_at", "replaced_at"])
            if successor:
                times = {max(successor.created_at - SAME_UPLOAD, version.created_at), successor.created_at}
                version.former_readers.set({each for at in times for each in self.lists_at(document, events, at)})
        if document.live_extraction_id and document.live_extraction.version.number in stays_withdrawn:
            document.live_extraction = None
        if stays_withdrawn and document.live_extraction is None:
            document.title = PurePosixPath(document.path).name[:200]

    def lists_at(self, document: Any, events: list[Any], at: datetime.datetime) -> list[Any]:
        """Returns the lists of readers that applied to the document at that time."""
        collection, narrowed_to = document.collection, document.narrowed_to
        later = [event for event in events if event.at > at and event.action == "permissions_changed"]
        if any("restricted" in event.details for event in later):
            narrowed_to = self.narrowing_in([event for event in events if event.at <= at])
        if moves := [event for event in later if "moved_to" in event.details]:
            collection = self.collections.get(moves[0].details["collection"])
        if collection is None:  # Renamed or deleted since, so its readers are not known.
            return [self.reader_list([], [])]
        everyone, groups = collection.everyone, list(collection.groups.values_list("pk", flat=True))
        changes = self.events[f"collection {collection.name}"]
        if any(event.at > at and event.details.keys() & {"everyone", "groups"} for event in changes):
            state = {"everyone": collection.name == "General", "groups": []}
            for event in changes:
                state |= event.details if event.at <= at else {}
            everyone, groups = bool(state["everyone"]), self.ids_of(state["groups"], self.groups)
        return [each for each in (None if everyone else self.reader_list(groups, []), narrowed_to) if each]

    def narrowing_in(self, events: list[Any]) -> Any:
        details: Any = next((event.details for event in reversed(events) if "restricted" in event.details), {})
        if not details.get("restricted"):
            return None
        return self.reader_list(self.ids_of(details["groups"], self.groups), self.ids_of(details["people"], self.users))

    def record_decisions(self, document: Any, checksums: list[str], events: list[Any]) -> None:
        archive = document.archive
        about = {"document": document, "origin": document.origin, "path": document.path, "checksums": checksums}
        left = {event.details["collection"] for event in events if "moved_to" in event.details}
        left |= set(
            self.model("Source").objects.filter(items__document=document).values_list("collection__name", flat=True)
        )
        for name in left & self.collections.keys() - {document.collection.name}:
            is_inherited = bool(archive) and archive.collection_id == document.collection_id
            self.Decision.objects.create(
                kind="moved",
                collection=self.collections[name],
                moved_to=document.collection,
                is_inherited=is_inherited,
                **about,
            )
        about["collection"] = document.collection
        if document.narrowed_to:
            named = archive and [
                each.values_list("pk", flat=True) for each in (archive.allowed_groups, archive.allowed_users)
            ]
            is_inherited = bool(archive and archive.restricted and self.reader_list(*named) == document.narrowed_to)
            self.Decision.objects.create(
                kind="narrowed", readers=document.narrowed_to, is_inherited=is_inherited, **about
            )
        withdrawn = set(document.versions.exclude(withdrawn_at=None).values_list("sha256", flat=True))
        withdrawn -= set(document.versions.filter(withdrawn_at=None).values_list("sha256", flat=True))
        if withdrawn and not document.is_missing:
            self.Decision.objects.create(kind="withdrawn", **about | {"checksums": sorted(withdrawn)})

    def record_purges(self) -> None:
        synced = {}
        for item in self.model("SourceItem").objects.filter(document=None).select_related("source"):
            item.fingerprint, item.memo = "", {"path": item.key}
            item.save()
            synced[item.source.collection_id, item.key] = self.Decision.objects.create(
                kind="purged", collection=item.source.collection, origin=item.source.origin, path=item.key
            )
        for events in self.events.values():
            purge = next((event for event in events if event.action == "purged"), None)
            # An archive may have been purged only for holding a copy. If it comes again, its files speak for it.
            if purge is None or purge.subject.lower().endswith(".zip"):
                continue
            checksums = sorted({event.details["sha256"] for event in events if event.action == "uploaded"})
            for name in {event.details["collection"] for event in events} & self.collections.keys():
                about = {"collection": self.collections[name], "origin": self.unknown, "path": purge.subject}
                if decision := synced.get((self.collections[name].pk, purge.subject)):
                    self.Decision.objects.filter(pk=decision.pk).update(checksums=checksums, created_at=purge.at)
                    about["origin"] = decision.origin
                elif not self.Document.objects.filter(
                    collection__name=name, versions__sha256__in=checksums, path=purge.subject
                ).exists():
                    self.Decision.objects.create(kind="purged", checksums=checksums, created_at=purge.at, **about)
                if readers := self.narrowing_in(events):
                    self.Decision.objects.create(kind="narrowed", checksums=checksums, readers=readers, **about)

    def reader_list(self, groups: Any, users: Any) -> Any:
        ids = [sorted(groups), sorted(users)]
        digest = hashlib.sha256(str(ids).encode()).hexdigest()
        reader_list, is_new = self.model("ReaderList").objects.get_or_create(digest=digest)
        if is_new:
            reader_list.groups.set(ids[0])
            reader_list.users.set(ids[1])
        return reader_list

    @staticmethod
    def ids_of(names: Any, known: dict[str, int]) -> list[int]:
        return [known[name] for name in names if name in known]


def upgrade(apps: Any, schema_editor: Any) -> None:
    if apps.get_model("knowledge", "Collection").objects.exists():
        Upgrade(apps).run()


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0010_readers_origins_decisions"),
        ("accounts", "0005_translatable_labels"),
        ("admin", "0003_logentry_add_action_flag_choices"),
    ]

    operations = [migrations.RunPython(upgrade)]
