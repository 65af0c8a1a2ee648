"""The parts of an XLSX file and the relationships between them."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree
from openpyxl.utils import range_boundaries

from knowledge.parsing.sheets.sheet import MAX_COLUMNS, MAX_ROWS
from knowledge.parsing.tables.rows import Area

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
_LENIENT_PARSER = etree.XMLParser(resolve_entities=False, recover=True)


class Relationship(NamedTuple):
    kind: str
    target: str  # A part's name, or an address outside the file.


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.names = {name.lower(): name for name in archive.namelist()}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self.names

    def read(self, part: str) -> bytes:
        return self.archive.read(self.names[part.lower()]) if part in self else b""

    def xml(self, part: str, is_lenient: bool = False) -> Any:
        """Return a part's root, or an empty element if there is no such part."""
        root = etree.fromstring(self.read(part) or b"<none/>", _LENIENT_PARSER if is_lenient else _PARSER)
        return etree.Element("none") if root is None else root

    def stream(self, part: str, *tags: str) -> Iterator[Any]:
        """Yield the elements with these names, and free each afterwards."""
        with self.archive.open(self.names.get(part.lower(), part)) as file:
            options = {"resolve_entities": False, "huge_tree": True, "remove_comments": True, "remove_pis": True}
            for _, element in etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in tags], **options):
                yield element
                element.clear()

    def relationships(self, part: str) -> dict[str, Relationship]:
        folder, name = posixpath.split(part)
        found = {}
        for element in self.xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = element.get("Target", "")
            if element.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/"))).lstrip("/")
                target = target if target in self else unquote(target)
            found[element.get("Id")] = Relationship(element.get("Type", "").rpartition("/")[2], target)
        return found


def target_of(element: Any, relationships: dict[str, Relationship], attribute: str = "id") -> str:
    key = next((value for name, value in element.attrib.items() if name.endswith(f"}}{attribute}")), "")
    return relationships[key].target if key in relationships else ""


def targets(relationships: dict[str, Relationship], kind: str) -> list[str]:
    return [each.target for each in relationships.values() if each.kind == kind]


def is_true(value: str | None) -> bool:
    return value in {"1", "true", "on"}


def areas_in(references: str) -> list[Area]:
    areas = []
    for reference in references.split():
        if re.fullmatch(r"[$A-Z]{0,5}\d{0,7}(?::[$A-Z]{0,5}\d{0,7})?", reference, re.I):
            try:
                left, top, right, bottom = range_boundaries(reference)
            except ValueError:
                continue
            areas.append(Area((top or 1) - 1, (left or 1) - 1, (bottom or MAX_ROWS) - 1, (right or MAX_COLUMNS) - 1))
    return areas
