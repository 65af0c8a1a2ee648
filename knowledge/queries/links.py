"""Finds the documents that a document's links and pictures mean, among those that a reader may read."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urldefrag, urljoin
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Lower

from knowledge import access
from knowledge.models import Document, Source, SourceItem
from knowledge.sources.urls import canonical
from knowledge.text.addresses import external_address, local_address, paths_meant, spellings_of
from ragsite.accounts.identity import Reader

MAX_ADDRESSES = 500


class Destination(NamedTuple):
    """Where a link leads: to a document, to a place in the same one, or out of Ragsite."""

    document: UUID | None = None
    extraction: int | None = None
    anchor: str = ""
    external: str = ""


class _Candidate(NamedTuple):
    document: UUID
    extraction: int
    origin: int
    path: str


def destinations_of(reader: Reader, document: Document, addresses: Iterable[str]) -> dict[str, Destination]:
    """Return the destination of each address that has one. A document that is closed to the reader is none."""
    wanted = list(dict.fromkeys(addresses))
    found = {address: Destination(external=outside) for address in wanted if (outside := external_address(address))}
    local = {address: parts for address in wanted if (parts := local_address(address))}
    found |= {address: Destination(anchor=parts.anchor) for address, parts in local.items() if not parts.path}
    paths = {address: parts.path for address, parts in list(local.items())[:MAX_ADDRESSES] if parts.path}
    if wanted and (page := _address_on_website(document)):
        return found | _on_website(reader, document, page, [*paths, *(each for each in found if each not in local)])
    candidates = _candidates(reader, document, paths.values()) if paths else []
    for address, path in paths.items():
        if target := _best(path, document, candidates):
            found[address] = Destination(target.document, target.extraction, local[address].anchor)
    return found


def _candidates(reader: Reader, document: Document, paths: Iterable[str]) -> list[_Candidate]:
    """Return the readable documents of the same collection or origin that have one of these paths, or end as one."""
    paths = set(paths)
    exact = {meant for path in paths for meant in paths_meant(path, document.origin_path)}
    endings = "|".join(map(re.escape, {_stem(path) for path in paths} - {""}))
    is_meant = Q(name__in=exact) | (Q(name__regex=rf"(^|/)({endings})[./]") if endings else Q())
    is_near = Q(collection=document.collection_id) | Q(origin=document.origin_id)
    near = access.readable_documents(reader).filter(is_near, is_archive=False).exclude(live_extraction=None)
    rows = near.annotate(name=Lower("origin_path")).filter(is_meant).order_by("path")
    return [_Candidate(*row) for row in rows.values_list("pk", "live_extraction", "origin", "name")]


def _best(path: str, document: Document, candidates: list[_Candidate]) -> _Candidate | None:
    """Prefer the document's own origin. Failing an exact path, take the only one that ends as the link does."""
    own = [each for each in candidates if each.origin == document.origin_id]
    for group in (own, candidates):
        by_path = {each.path: each for each in reversed(group)}
        if exact := next(filter(None, map(by_path.get, paths_meant(path, document.origin_path))), None):
            return exact
    tail = re.sub(r"^(?:\.{0,2}/)+", "", posixpath.normpath(path).lower())
    endings = tuple(f"/{each}" for each in spellings_of(tail)) if tail.strip(".") else ()
    # Files that were uploaded one by one have lost their folders.
    names = spellings_of(posixpath.basename(tail)) if "/" not in document.origin_path and endings else []
    matches = [each for each in own if f"/{each.path}".endswith(endings) or each.path in names]
    return matches[0] if len(matches) == 1 else None


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path.rstrip("/.")))[0].lower()


def _address_on_website(document: Document) -> str:
    sites = Source.objects.filter(kind="website")
    return SourceItem.objects.filter(document=document, source__in=sites).values_list("key", flat=True).first() or ""


def _on_website(reader: Reader, document: Document, page: str, addresses: list[str]) -> dict[str, Destination]:
    """Lead to the copy of a synced page if the reader has one, and otherwise to the site."""
    whole = {address: urljoin(page, address) for address in addresses if canonical(address) or local_address(address)}
    keys = {address: canonical(target) or "" for address, target in whole.items()}
    readable = access.readable_documents(reader).filter(origin=document.origin_id).exclude(live_extraction=None)
    rows = readable.filter(source_item__key__in=set(keys.values())).values_list(
        "source_item__key", "pk", "live_extraction"
    )
    copies = {key: (pk, extraction) for key, pk, extraction in rows}
    return {
        address: Destination(*copies[keys[address]], urldefrag(target).fragment)
        if keys[address] in copies
        else Destination(external=target)
        for address, target in whole.items()
        if external_address(target)
    }
