"""Where the links in some answers lead for one reader."""

from collections import defaultdict
from collections.abc import Iterable

from chat.models import Citation
from knowledge.models import Extraction
from knowledge.views.links import Addresses
from ragsite.accounts.identity import Reader


class LinkResolver:
    """Resolves as the source viewer does, with two queries for each cited document that has links."""

    def __init__(self, reader: Reader, cited: Iterable[tuple[Citation, Extraction]]) -> None:
        wanted = defaultdict[Extraction, list[str]](list)
        for citation, extraction in cited:
            wanted[extraction] += citation.links
        self.addresses = {each: Addresses(reader, each, "", links, ()) for each, links in wanted.items() if links}

    def urls_of(self, citation: Citation, extraction: Extraction) -> dict[str, str]:
        """Return the URL for each of the citation's addresses, or "" for one that is closed or leads nowhere."""
        urls = dict.fromkeys(citation.links, "")
        for address in urls:
            if link := self.addresses[extraction].link(address):
                is_within = not (link.is_external or link.url.startswith("/"))  # Then it opens the cited version.
                urls[address] = citation.get_absolute_url() + link.url if is_within else link.url
        return urls
