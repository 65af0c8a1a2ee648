"""The addresses that the viewer gives to a document's links and pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from knowledge.models import Extraction, Picture
from knowledge.queries.links import Destination, destinations_of
from ragsite.accounts.identity import Reader


class Link(NamedTuple):
    url: str
    is_external: bool = False


@dataclass(frozen=True)
class ShownPicture:
    description: str
    url: str = ""  # Empty if Ragsite does not hold it, or the reader may not see it.
    width: int = 0
    height: int = 0
    elsewhere: str = ""  # Its address on another site, which is offered and never fetched.


class Addresses:
    """Resolves the targets of some links and pictures for one reader, in a few queries."""

    def __init__(
        self, reader: Reader, extraction: Extraction, own_url: str, links: Sequence[str], pictures: Sequence[str]
    ) -> None:
        self.extraction, self.own_url = extraction, own_url
        self.destinations = destinations_of(reader, extraction.version.document, [*pictures, *links])
        beside = {self.destinations[each].extraction for each in pictures if each in self.destinations}
        stored = Picture.objects.defer("data")
        self.embedded = (
            {f"cid:{each.sha256}": each for each in stored.filter(extraction=extraction)} if pictures else {}
        )
        files = stored.filter(extraction__in=beside - {None}, extraction__media_type__startswith="image/")
        self.beside = {each.extraction_id: each for each in files}

    def link(self, target: str) -> Link | None:
        if (destination := self.destinations.get(target)) is None:
            return None
        if destination.external:
            return Link(destination.external, is_external=True)
        url = reverse("document", args=[destination.document]) if destination.document else self.own_url
        return Link(f"{url}?{urlencode({'anchor': destination.anchor})}" if destination.anchor else url)

    def picture(self, target: str, description: str) -> ShownPicture:
        destination = self.destinations.get(target, Destination())
        if picture := self.embedded.get(target) or self.beside.get(destination.extraction or 0):
            document = destination.document or self.extraction.version.document_id
            url = reverse("document-picture", args=[document, picture.pk])
            return ShownPicture(description, url, picture.width, picture.height)
        return ShownPicture(description, elsewhere=destination.external if "://" in destination.external else "")
