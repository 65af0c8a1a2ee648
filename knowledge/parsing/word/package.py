"""Opens the parts of a Word file. python-docx refuses macro files, templates, Strict OOXML and a missing picture."""

import posixpath
import re
import zipfile
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
VML = "{urn:schemas-microsoft-com:vml}"
VAL = f"{W}val"
OFF = ("0", "false", "off", "f")

_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(wordprocessingml|drawingml|officeDocument)/")
_UNDERSTOOD_EXTENSIONS = {"wps", "wpg", "wpc", "wpi", "w14", "w15", "wp14", "a14", "v"}


class Relationship(NamedTuple):
    kind: str  # Such as "styles" or "hyperlink".
    target: str
    is_external: bool


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._parts = {name.lower(): Part(self, name) for name in archive.namelist()}

    @property
    def main_part(self) -> "Part":
        named = Part(self, "").of_kind("officeDocument")
        return named or next(part for name, part in self._parts.items() if re.match(r"word/document\d*\.xml", name))

    def find(self, name: str) -> "Part | None":
        return self._parts.get(name.lower()) or self._parts.get(unquote(name).lower())


@dataclass(eq=False)
class Part:
    package: Package
    name: str

    @property
    def data(self) -> bytes:
        return self.package.archive.read(self.name)

    @property
    def xml(self) -> bytes:
        """The part with the namespaces of Transitional OOXML, from which Strict differs in little else."""
        return _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", self.data)

    @cached_property
    def root(self) -> Any:
        # The parser refuses XML deeper than 256 elements, which bounds the recursion of this package.
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(self.xml, parser)
        etree.strip_elements(root, etree.Entity, with_tail=False)
        _choose_alternatives(root)
        return root

    @cached_property
    def relationships(self) -> dict[str, Relationship]:
        folder, name = posixpath.split(self.name)
        part = self.package.find(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {
            link.get("Id"): Relationship(
                link.get("Type", "").rpartition("/")[2], link.get("Target", ""), link.get("TargetMode") == "External"
            )
            for link in (part.root if part else ())
        }

    def related(self, identifier: str) -> "Part | None":
        link = self.relationships.get(identifier)
        if link is None or link.is_external:
            return None
        return self.package.find(posixpath.normpath(posixpath.join("/", self.name, "..", link.target)).lstrip("/"))

    def address(self, identifier: str) -> str:
        link = self.relationships.get(identifier)
        return link.target if link else ""

    def of_kind(self, kind: str) -> "Part | None":
        return next((self.related(key) for key, link in self.relationships.items() if link.kind == kind), None)

    def root_of(self, kind: str) -> Any:
        """Return the XML of the related part of this kind, or an empty element."""
        part = self.of_kind(kind)
        return part.root if part else etree.Element("missing")


def value_of(parent: Any, path: str, default: str = "") -> str:
    """Return the `w:val` of the element at a path such as "tcPr/gridSpan"."""
    found = parent.find(W + path.replace("/", f"/{W}"))
    return default if found is None else str(found.get(VAL, ""))


def is_set(parent: Any, path: str) -> bool:
    return value_of(parent, path, "off") not in OFF


def integer(text: str, default: int = 0) -> int:
    return int(text) if re.fullmatch(r"-?[0-9]{1,12}", text) else default


def _choose_alternatives(root: Any) -> None:
    """Keep one form of whatever is stored in two, such as a text box."""
    for alternatives in list(root.iter("{*}AlternateContent")):
        usable = (each for each in alternatives if set(each.get("Requires", "").split()) <= _UNDERSTOOD_EXTENSIONS)
        alternatives[:] = next(usable, alternatives[0]) if len(alternatives) else []
    etree.strip_tags(root, "{*}AlternateContent")
