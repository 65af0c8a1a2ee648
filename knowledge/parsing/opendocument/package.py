"""The parts of an OpenDocument package, and the numbers and addresses in their XML."""

import posixpath
import re
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from knowledge.parsing.elements import MAX_DEPTH, attributes, too_deep
from knowledge.parsing.reading import PASSWORD_PROTECTED, Unreadable

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)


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
            raise too_deep()
        return root


def share(percentage: str | None, default: float = 1) -> float:
    match = re.match(r"(-?\d{1,4}(?:\.\d{1,20})?)%", percentage or "")
    return float(match[1]) / 100 if match else default


def integer(text: str | None, default: int = 1) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def link_address(address: str) -> str:
    """Return an address as it reads from the file's folder. OpenDocument counts the package as one more folder."""
    return address.removeprefix("../")
