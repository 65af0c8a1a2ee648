"""Brings a collection in step with a source. Changes are staged, and applied only if the survey is plausible."""

import logging
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from django.core.files import File
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from knowledge.actions.documents import withdraw_missing_document
from knowledge.actions.origins import find_renames, rename_document
from knowledge.actions.placement import Arrival, LeftOut, place
from knowledge.actions.sources import begin_sync, end_sync, settings_of
from knowledge.actions.uploads import Outcome, store_arrival, storing
from knowledge.models import Document, Source, SourceItem
from knowledge.sources import CONNECTORS
from knowledge.sources.connector import Found, Problem
from knowledge.sources.staging import Stage
from knowledge.text.paths import normalise_path
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import NotFound, UserError
from ragsite.text import clean

logger = logging.getLogger(__name__)

MANY_FILES = 10  # A sync stops at the loss of over half its files, or of over a quarter from this many on.


class _SourceDeleted(Exception):
    pass


def sync_source(source_id: int, accept_removals: int = 0) -> None:
    source = begin_sync(source_id)
    if source is None:
        return
    try:
        with suppress(_SourceDeleted), Stage() as stage:
            _Sync(source, stage).run(accept_removals)
    except UserError as error:
        end_sync(source_id, Source.Health.UNREACHABLE, gettext("{error} Nothing was withdrawn.").format(error=error))
    except (OperationalError, InterfaceError):
        raise  # The database is away; the job is tried again.
    except Exception as error:
        logger.exception("Syncing source %d failed", source_id)
        reason = gettext("Ragsite itself failed on this source ({kind}); the server's log has the details.").format(
            kind=type(error).__name__
        )
        end_sync(source_id, Source.Health.UNREACHABLE, reason)


class _Sync:
    def __init__(self, source: Source, stage: Stage) -> None:
        self.source, self.stage = source, stage
        self.items = {item.key: item for item in source.items.all()}
        self.known_paths = dict(source.items.exclude(document=None).values_list("key", "document__origin_path"))
        self.documents = Document.objects.filter(origin=source.origin_id, purged_at=None)
        self.present: set[str] = set()  # Keys.
        self.paths: set[str] = set()
        self.problems: list[str] = []
        self.doubts: list[str] = []
        self.counts: Counter[str] = Counter()

    def run(self, accept_removals: int) -> None:
        self._survey()
        missing = self.documents.exclude(origin_path__in=self.paths).exclude(source_item__key__in=self.present)
        known = set(self.documents.values_list("origin_path", flat=True))
        renames = find_renames(missing, {path: each.checksum for path, each in self.stage.items() if path not in known})
        lost = missing.filter(withdrawn_at=None).exclude(source_item=None)
        lost = lost.exclude(pk__in=[document.pk for document in renames.values()])
        held, reason = self._held_back(lost, changed=len(known & self.stage.keys()))
        if held > accept_removals:
            end_sync(self.source.pk, Source.Health.WARNING, "", [reason, *self.doubts, *self.problems], held)
            return
        for path, document in renames.items():
            with suppress(NotFound), transaction.atomic():  # It may have been purged meanwhile.
                rename_document(document, path)
        self._apply_staged(renamed=renames.keys())
        self._remove(lost)
        self.problems += self.doubts
        if not (self.present or self.counts):
            self.problems.append(gettext("The source holds no files."))
        summary = ", ".join(f"{count:,} {change}" for change, count in self.counts.items())
        health = Source.Health.WARNING if self.problems else Source.Health.GOOD
        end_sync(self.source.pk, health, summary and f"{summary}.", self.problems)

    def _survey(self) -> None:
        for finding in CONNECTORS[self.source.kind](settings_of(self.source)).survey(self.items):
            if isinstance(finding, Problem):
                (self.doubts if finding.stops_sync else self.problems).append(finding.message)
                self.present.update(finding.unsure_of)
                continue
            self.present.add(clean(finding.key))
            with self._reporting(finding):
                self._take(finding)
            if self.stage.is_full and not self.doubts:
                self._apply_staged(renamed=())

    def _take(self, found: Found) -> None:
        key = clean(found.key)
        path = self.known_paths.get(key) or normalise_path(found.path)
        if path in self.paths:
            self.present.discard(key)
            self.counts[gettext("repeated")] += 1  # Two addresses for one page, such as `/` and `/index.html`.
            return
        self.paths.add(path)
        item = self.items.get(key)
        if item and item.document_id and item.fingerprint == found.fingerprint:
            if item.memo != found.memo:
                SourceItem.objects.filter(pk=item.pk).update(memo=found.memo)
            self.counts[gettext("unchanged")] += 1
            return
        place(self._arrival(found, path))  # What is left out by its path need not be fetched.
        with found.fetch() as content:
            if self.items:
                self.stage.add(path, found, content)
            else:  # A first sync can replace and withdraw nothing.
                self._store(found, path, content, is_renamed=False)

    def _held_back(self, lost: QuerySet[Document], changed: int) -> tuple[int, str]:
        """Return how many files an admin must answer for before anything is applied, and why."""
        count, total = _files_in(lost), _files_in(self.documents.filter(withdrawn_at=None).exclude(source_item=None))
        if self.doubts and count + changed:
            reason = gettext("The source may not be showing its real pages, so nothing was changed.")
            count += changed
        elif count and not self.present:
            reason = gettext("The source is suddenly empty, so nothing was changed.")
        elif count > total / 2 or (count >= MANY_FILES and count > total / 4):
            reason = gettext("The source has lost {count:,} of its {total:,} files, so nothing was changed.")
        else:
            return 0, ""
        return count, " ".join([reason.format(count=count, total=total), gettext("Confirm this if it is right.")])

    def _apply_staged(self, renamed: Container[str]) -> None:
        for path, found, content in self.stage.drain():
            with self._reporting(found):
                self._store(found, path, content, is_renamed=path in renamed)

    def _store(self, found: Found, path: str, content: IO[bytes], is_renamed: bool) -> None:
        key = clean(found.key)
        with storing(File(content)) as original:
            if not Source.objects.select_for_update(no_key=True).filter(pk=self.source.pk).exists():
                raise _SourceDeleted
            upload = store_arrival(self._arrival(found, path), original)
            self.source.items.filter(Q(key=key) | Q(document=upload.document)).delete()
            self.source.items.create(key=key, document=upload.document, fingerprint=found.fingerprint, memo=found.memo)
        self.problems += [f"{path}: {notice}" for notice in upload.notices]
        changes = {Outcome.REPLACED: gettext("changed"), Outcome.UNCHANGED: gettext("unchanged")}
        self.counts[gettext("renamed") if is_renamed else changes.get(upload.outcome, gettext("new"))] += 1

    def _remove(self, lost: QuerySet[Document]) -> None:
        gone = [item for key, item in self.items.items() if key not in self.present]
        # The files of an archive that was purged for holding another one.
        archives = {item.memo.get("path") for item in gone if item.document_id is None} - self.paths
        orphans = Document.objects.filter(origin__parent=self.source.origin_id, origin__name__in=archives, archive=None)
        for document in [*lost, *orphans.filter(withdrawn_at=None)]:
            with suppress(NotFound):
                withdraw_missing_document(document)
                self.counts[gettext("withdrawn")] += 1
        SourceItem.objects.filter(pk__in=[item.pk for item in gone]).delete()

    def _arrival(self, found: Found, path: str) -> Arrival:
        day = timezone.localdate(found.changed_at) if found.changed_at else None
        return Arrival(OPERATOR, self.source.collection, self.source.origin, path, key=clean(found.key), changed_on=day)

    @contextmanager
    def _reporting(self, found: Found) -> Iterator[None]:
        """Record one file's failure, and let the sync go on."""
        try:
            yield
        except LeftOut:
            self.counts[gettext("left out")] += 1
        except (UserError, OSError) as error:
            self.problems.append(f"{found.path}: {getattr(error, 'strerror', None) or error}")


def _files_in(documents: QuerySet[Document]) -> int:
    """Count the documents, and an archive as the files that it holds."""
    sizes = documents.annotate(size=Count("members", filter=Q(members__withdrawn_at=None)))
    return sum(max(size, 1) for size in sizes.values_list("size", flat=True))
