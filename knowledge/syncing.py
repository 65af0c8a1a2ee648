"""Brings a collection in step with a source. Documents are withdrawn only on a survey that can be believed."""

import logging
from collections import Counter
from contextlib import suppress

from django.core.files import File
from django.db import InterfaceError, OperationalError, transaction

from knowledge.actions.documents import follow_document, withdraw_missing_document
from knowledge.actions.sources import begin_sync, end_sync, settings_of
from knowledge.models import Document, Source, SourceItem
from knowledge.paths import normalise_path
from knowledge.sources import CONNECTORS
from knowledge.sources.connector import Found, Trouble
from ragsite.errors import Refusal
from ragsite.text import clean
from ragsite.translation import gettext

logger = logging.getLogger(__name__)

SUSPICIOUS_LOSS = 10  # Files, if they are also more than half of all.


class _SourceDeleted(Exception):
    pass


def sync_source(source_id: int, accept_removals: int = 0) -> None:
    source = begin_sync(source_id)
    if source is None:
        return
    try:
        with suppress(_SourceDeleted):
            _Sync(source).run(accept_removals)
    except Refusal as error:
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
    def __init__(self, source: Source) -> None:
        self.source = source
        self.items = {item.key: item for item in source.items.all()}
        self.present: set[str] = set()
        self.paths: set[str] = set()
        self.problems: list[str] = []
        self.counts: Counter[str] = Counter()

    def run(self, accept_removals: int) -> None:
        for finding in CONNECTORS[self.source.kind](settings_of(self.source)).survey(self.items):
            if isinstance(finding, Trouble):
                self.problems.append(finding.message)
                self.present.update(finding.unsure_of)
                continue
            self.present.add(clean(finding.key))
            try:
                self.counts[self._take(finding)] += 1
            except (Refusal, OSError) as error:
                self.problems.append(f"{finding.path}: {getattr(error, 'strerror', None) or error}")
        missing = [item for key, item in self.items.items() if key not in self.present]
        is_suspicious = not self.present or len(missing) >= max(SUSPICIOUS_LOSS, len(self.items) // 2 + 1)
        held = len(missing) if is_suspicious and len(missing) > accept_removals else 0
        if held:
            state = (
                gettext("has lost {held:,} of its {count:,} files").format(held=held, count=len(self.items))
                if self.present
                else gettext("is suddenly empty")
            )
            self.problems.insert(
                0,
                gettext("The source {state}, so nothing was withdrawn. Confirm this if it is right.").format(
                    state=state
                ),
            )
        else:
            for item in missing:
                self._remove(item)
            self.problems += [] if self.present or missing else [gettext("The source holds no files.")]
        summary = ", ".join(f"{count:,} {change}" for change, count in self.counts.items())
        health = Source.Health.WARNING if self.problems else Source.Health.GOOD
        end_sync(self.source.pk, health, summary and f"{summary}.", self.problems, held)

    def _take(self, found: Found) -> str:
        key, path = clean(found.key), normalise_path(found.path)
        item = self.items.get(key) or SourceItem(source=self.source, key=key)
        if path in self.paths:
            self.present.discard(key)
            return gettext("repeated")  # Two addresses for one page, such as `/` and `/index.html`.
        self.paths.add(path)
        if item.pk and item.document_id is None:
            return gettext("left out")
        if item.pk and item.fingerprint == found.fingerprint:
            if item.memo != found.memo:
                SourceItem.objects.filter(pk=item.pk).update(memo=found.memo)
            return gettext("unchanged")
        with found.fetch() as content, transaction.atomic():
            return self._store(item, found, path, File(content))

    def _store(self, item: SourceItem, found: Found, path: str, file: "File[bytes]") -> str:
        if not Source.objects.select_for_update(no_key=True).filter(pk=self.source.pk).exists():
            raise _SourceDeleted
        # An admin may have moved the document, to narrow who reads it.
        before = Document.objects.filter(source_item=item.pk).first() if item.pk else None
        if item.pk and before is None:
            return gettext("left out")
        collection, path = (before.collection, before.path) if before else (self.source.collection, path)
        others = SourceItem.objects.filter(document__collection=collection, document__path=path).exclude(pk=item.pk)
        if rival := others.select_related("source").first():
            if rival.source_id != self.source.pk:
                raise Refusal(
                    gettext("The source “{source}” has a file with this path in the same collection.").format(
                        source=rival.source
                    )
                )
            self.items.pop(rival.key, None)
            rival.delete()
        document = follow_document(collection, path, file)
        if document is None:
            return gettext("left out")
        item.document, item.fingerprint, item.memo = document, found.fingerprint, found.memo
        item.save()
        if before is None:
            return gettext("new")
        return (
            gettext("unchanged") if before.newest_extraction_id == document.newest_extraction_id else gettext("changed")
        )

    @transaction.atomic
    def _remove(self, item: SourceItem) -> None:
        if document := Document.objects.filter(source_item=item.pk).first():
            withdraw_missing_document(document)
            self.counts[gettext("withdrawn")] += 1
        item.delete()
