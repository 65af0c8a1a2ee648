"""Normalises web addresses, and derives documents' paths from them."""

import hashlib
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urljoin

from django import forms
from django.utils.translation import gettext
from urllib3.util import parse_url

MAX_URL_LENGTH = 2000
MAX_STEM_LENGTH = 400
_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = ("utm_", "fbclid", "gclid", "phpsessid", "jsessionid")


def canonical(address: str, base: str = "") -> str | None:
    """Return the normalised absolute address, or None if it is not an ordinary web address."""
    try:
        url = parse_url(urljoin(base, address.strip()))
    except ValueError:
        return None
    if url.scheme not in _DEFAULT_PORTS or not url.host or url.auth or len(url.url) > MAX_URL_LENGTH:
        return None
    query = url.query or None
    if query and any(name in query.lower() for name in _TRACKING):
        pairs = parse_qsl(query, keep_blank_values=True)
        query = urlencode([pair for pair in pairs if not pair[0].lower().startswith(_TRACKING)]) or None
    port = None if url.port == _DEFAULT_PORTS[url.scheme] else url.port
    return url._replace(port=port, path=url.path or "/", query=query, fragment=None).url


def site_of(address: str) -> str:
    return str(parse_url(address).netloc).removeprefix("www.")


def suffix_of(address: str) -> str:
    return PurePosixPath(parse_url(address).path or "").suffix.lower()


def document_path(address: str, is_page: bool) -> str:
    url = parse_url(address)
    path = unquote(url.path or "/").lstrip("/")
    path += "index" if path[-1:] in {"", "/"} else ""
    suffix = PurePosixPath(path).suffix[:10]
    suffix = ".html" if is_page and suffix not in {".htm", ".html"} else suffix
    stem = path.removesuffix(suffix) + (f" ({unquote(url.query).replace('/', ' ')})" if url.query else "")
    if len(stem) > MAX_STEM_LENGTH:
        stem = f"{stem[:MAX_STEM_LENGTH]}-{hashlib.sha256(address.encode()).hexdigest()[:8]}"
    return stem + suffix


class WebAddressField(forms.CharField):
    """A URL field that, unlike Django's, accepts the one-word host names of an intranet."""

    def clean(self, value: Any) -> str:
        address = canonical(super().clean(value))
        if address is None:
            raise forms.ValidationError(
                gettext("Enter an address that starts with http:// or https://, with no password.")
            )
        return address
