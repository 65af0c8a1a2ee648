"""Which pictures without words are kept: those that came with documents, or that a document shows."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from django.db.models.functions import Lower

from knowledge.actions.documents import reprocess_document
from knowledge.models import Document, Extraction, Origin, Status
from knowledge.text.addresses import local_address
from knowledge.text.blocks import Kind
from knowledge.text.layout import Span
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import NotFound

RETRY_TASK = "knowledge.retry_pictures"


def picture_names_in(spans: Iterable[Span]) -> list[str]:
    """Return the lower-case file names of the pictures beside a document that it shows."""
    addresses = (local_address(span.target) for span in spans if span.kind == Kind.PICTURE)
    return sorted({PurePosixPath(address.path).name.lower() for address in addresses if address} - {""})


def belongs_to_documents(picture: Document) -> bool:
    if picture.origin.kind != Origin.Kind.UPLOADS or "/" in picture.path:
        return True
    showing = Extraction.objects.filter(picture_names__contains=[picture.filename.lower()])
    return showing.filter(version__document__collection=picture.collection_id).exists()


def retry_pictures(extraction_id: int) -> None:
    """Read again the pictures that were refused before this extraction came to show them."""
    shown = Extraction.objects.filter(pk=extraction_id).values_list("version__document__collection", "picture_names")
    for collection, names in shown:
        failed = Document.objects.filter(
            collection=collection, newest_extraction__status=Status.FAILED, withdrawn_at=None
        )
        for picture in failed.alias(name=Lower("path")).filter(name__in=names):
            with suppress(NotFound):
                reprocess_document(OPERATOR, picture)
