"""Recording moves, narrowings and removals as decisions, which `placement` applies to arriving files."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from knowledge.models import Collection, Decision, Document, Origin

Kind = Decision.Kind


def record_move(document: Document, source: Collection, is_inherited: bool) -> None:
    """Record a move from `source`. Call it once the document is in its new collection."""
    moves = document.decisions.filter(kind=Kind.MOVED)
    moves.filter(collection=document.collection).delete()
    moves.update(moved_to=document.collection, **({} if is_inherited else {"is_inherited": False}))
    document.decisions.exclude(kind=Kind.MOVED).update(collection=document.collection)
    _record(document, Kind.MOVED, is_inherited, collection=source, moved_to=document.collection)


def record_narrowing(document: Document, is_inherited: bool) -> None:
    """Record the document's current narrowing, or delete the record if it has none."""
    narrowings = document.decisions.filter(kind=Kind.NARROWED)
    if document.narrowed_to_id is None:
        narrowings.delete()
    elif not narrowings.update(readers=document.narrowed_to_id, **({} if is_inherited else {"is_inherited": False})):
        _record(document, Kind.NARROWED, is_inherited, readers=document.narrowed_to)


def record_removal(document: Document, kind: str, is_inherited: bool) -> None:
    """Record a withdrawal or a purge, replacing any earlier withdrawal."""
    document.decisions.filter(kind=Kind.WITHDRAWN).delete()
    _record(document, kind, is_inherited)


def record_checksums(document: Document) -> None:
    """Extend the document's moves and narrowing to its newest version."""
    standing = document.decisions.exclude(kind__in=Decision.REMOVALS)
    if standing.exists():
        standing.update(checksums=_checksums(document))


def forget_checksums(decisions: Iterable[Decision], checksums: Iterable[str]) -> None:
    """Remove these checksums from the decisions, and delete each decision that has none left."""
    admitted = set(checksums)
    for decision in decisions:
        decision.checksums = [each for each in decision.checksums if each not in admitted]
        decision.save(update_fields=["checksums"]) if decision.checksums else decision.delete()


def removals_of_members(origin: Origin, path: str, collections: Iterable[int]) -> QuerySet[Decision]:
    """Return the withdrawals and purges that the files of the archive at this origin and path inherited from it."""
    is_member = Q(origin__kind=Origin.Kind.ARCHIVE, origin__parent=origin, origin__name=path)
    return Decision.objects.filter(is_member, kind__in=Decision.REMOVALS, is_inherited=True, collection__in=collections)


def collections_of(document: Document) -> set[int]:
    """Return the ids of the document's collection, and of those that it was moved from."""
    return {document.collection_id, *document.decisions.filter(kind=Kind.MOVED).values_list("collection", flat=True)}


def has_explicit(document: Document, kind: str) -> bool:
    """Return whether the document has a decision of this kind that was not inherited from its folder or archive."""
    return document.decisions.filter(kind=kind, is_inherited=False).exists()


def _record(document: Document, kind: str, is_inherited: bool, **fields: object) -> None:
    Decision.objects.create(
        kind=kind,
        document=document,
        origin_id=document.origin_id,
        path=document.origin_path,
        checksums=_checksums(document),
        is_inherited=is_inherited,
        **{"collection": document.collection} | fields,
    )


def _checksums(document: Document) -> list[str]:
    return sorted(set(document.versions.values_list("sha256", flat=True)))
