"""The parts of an OpenDocument package, and the names and lengths in their XML."""

import posixpath
import re
import zipfile
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext
from lxml import etree

from knowledge.parsing.reading import PASSWORD_PROTECTED, Unreadable

MAX_DEPTH = 200  # Of elements.
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(cm|mm|in|pt|pc|px)")
_POINTS = {"cm": 72 / 2.54, "mm": 7.2 / 2.54, "in": 72, "pt": 1, "pc": 12, "px": 0.75}


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._names = archive, set(archive.namelist())
        if b"encryption-data" in self.data("META-INF/manifest.xml"):
            raise Unreadable(PASSWORD_PROTECTED)
        self.content, self.styles = self.root("content.xml"), self.root("styles.xml")
        self.controls = {
            identifier: control
            for control in self.content.iterfind(".//{*}form/*")
            if (identifier := attributes(control).get("id"))
        }

    def data(self, address: str) -> bytes:
        """Return a member, or nothing if the package lacks it."""
        name = posixpath.normpath(address)
        name = name if name in self._names else unquote(name)
        return self._archive.read(name) if name in self._names else b""

    def root(self, address: str) -> Any:
        root = etree.fromstring(self.data(address) or b"<missing/>", _PARSER)
        if root.xpath(f"boolean({'/*' * (MAX_DEPTH + 1)})"):
            message = gettext("The file's content is nested more than {limit} deep; save it as PDF.")
            raise Unreadable(message.format(limit=MAX_DEPTH))
        return root


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes(element: Any) -> dict[str, str]:
    """Return the attributes without their namespaces, which differ between versions and their extensions."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def points(length: str | None) -> float:
    match = _LENGTH.fullmatch((length or "").strip())
    return float(match[1]) * _POINTS[match[2]] if match else 0


def share(percentage: str | None, default: float = 1) -> float:
    match = re.match(r"(-?\d{1,4}(?:\.\d{1,20})?)%", percentage or "")
    return float(match[1]) / 100 if match else default


def integer(text: str | None, default: int = 1) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def link_address(address: str) -> str:
    """Return an address as it reads from the file's folder. OpenDocument counts the package as one more folder."""
    return address.removeprefix("../")
