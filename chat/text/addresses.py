"""The addresses that stand in plain text, and where an answer's links lead."""

import re
from collections.abc import Iterator, Mapping

# For each citation's number: the addresses that its document has, each with its URL, or "" if it leads nowhere.
Links = Mapping[int, Mapping[str, str]]

_ADDRESS = re.compile(
    r"""(?<![a-z0-9@./-])(?:https?://|www\.|mailto:)[^\s<>"“”«»|`\u3000-\u303f\uff00-\uffef]++(?!<)
    | (?<![\w.+/:@-])(?P<mailbox>[\w.+-]{1,64}@(?:[\w-]+\.)+[^\W\d_]{2,}+)(?![\w-]|:\S)""",
    re.I | re.VERBOSE,
)
_CLOSING = {")": "(", "]": "["}
_HAS_HOST = re.compile(r"(?:https?://|www\.|mailto:)[\w\[]", re.I)
_VARIABLE = re.compile(r"[{}]|\$[A-Z_]")  # As in `https://$HOST/health`, which is to be filled in.


def bare_addresses(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the span of each web or e-mail address, and the address with its scheme."""
    for found in _ADDRESS.finditer(text):
        written = _without_punctuation(found[0])
        if found["mailbox"]:
            yield *found.span(), f"mailto:{written}"
        elif _HAS_HOST.match(written) and not _VARIABLE.search(written):
            scheme = "https://" if written[0] in "wW" else ""
            yield found.start(), found.start() + len(written), scheme + written


def url_of(address: str, number: int, links: Links) -> str:
    """Return where an address before this marker leads, or "". A relative one differs from document to document."""
    return next((each[address] for each in (links.get(number, {}), *links.values()) if address in each), "")


def _without_punctuation(address: str) -> str:
    """Drop what belongs to the sentence. A closing bracket stays if the address opened it."""
    while True:
        address = address.rstrip(".,;:!?'’*…")
        last = address[-1]
        if last not in _CLOSING or address.count(last) <= address.count(_CLOSING[last]):
            return address
        address = address[:-1]
