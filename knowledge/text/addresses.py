"""The addresses of a document's links and pictures: which are safe to offer, and which files they may mean."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from ragsite.text import clean_line

_EXTERNAL = re.compile(r"(?:https?://[^\s/\\]|mailto:|tel:)", re.I)
_PAGE_SUFFIXES = (".md", ".html", ".htm", ".markdown", ".mdx")
_INDEXES = ("index", "readme", "_index")


class LocalAddress(NamedTuple):
    path: str  # Empty within the same document.
    anchor: str


def external_address(address: str) -> str:
    """Return the address if it leads to a web page, a mailbox or a telephone, else ""."""
    address = f"https:{address}" if address.startswith("//") else address
    return address if _EXTERNAL.match(address) else ""


def local_address(address: str) -> LocalAddress | None:
    try:
        parts = urlsplit(address.replace("\\", "/"))
    except ValueError:
        return None
    if parts.scheme or parts.netloc or not (parts.path or parts.fragment):
        return None
    return LocalAddress(clean_line(unquote(parts.path)), clean_line(unquote(parts.fragment)))


def paths_meant(path: str, base: str) -> list[str]:
    """Return the lower-case paths that a link in the document at `base` may mean, likeliest first.

    A site generator serves `a/b.md` as `a/b/` or `a/b.html`, and its root may be any folder above the document.
    """
    folders = [posixpath.dirname(base)]
    if path.startswith("/"):
        while folders[-1]:
            folders.append(posixpath.dirname(folders[-1]))
        folders.reverse()
    else:
        folders.append(posixpath.splitext(base)[0])
    found = []
    for folder in folders:
        whole = posixpath.normpath(posixpath.join(folder, path.lstrip("/"))).lower()
        if not whole.startswith(".."):
            found += spellings_of("" if whole == "." else whole)
    return list(dict.fromkeys(found))


def spellings_of(path: str) -> list[str]:
    """Return the path, and those of the files from which a site generator would make that page."""
    stem, suffix = posixpath.splitext(path)
    if suffix[1:].isalpha() and suffix not in _PAGE_SUFFIXES:
        return [path]
    stem = stem if suffix in _PAGE_SUFFIXES else path
    stems = [*filter(None, [stem]), *(posixpath.join(stem, index) for index in _INDEXES)]
    return [*filter(None, [path]), *(each + ending for each in stems for ending in _PAGE_SUFFIXES)]
