"""Reads the chapters of an EPUB book in the order of its spine, with its own pictures and style sheets."""

import posixpath
import re
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from django.utils.translation import gettext
from lxml import etree

from knowledge.parsing.decoding import decode
from knowledge.parsing.html import read_page
from knowledge.parsing.reading import Context, Reading, Unreadable
from knowledge.text.blocks import Mark, MarkKind

_PARSER = etree.XMLParser(resolve_entities=False, recover=True)


def read(path: Path, context: Context) -> Reading:
    with zipfile.ZipFile(path) as book:
        names = set(book.namelist())
        container = etree.fromstring(book.read("META-INF/container.xml"), _PARSER)
        package_name = container.find(".//{*}rootfile").get("full-path")
        package = etree.fromstring(book.read(package_name), _PARSER)
        files = {item.get("id"): item.get("href") for item in package.iter("{*}item")}
        # Fonts are often listed here too, which is no obstacle.
        listed = book.read("META-INF/encryption.xml").decode() if "META-INF/encryption.xml" in names else ""
        locked = {_member_name("", address) for address in re.findall(r"""URI=["']/?([^"']*)""", listed)}
        sheets: dict[str, str | None] = {}
        reading = Reading([], title=package.findtext(".//{*}title") or "", properties=_properties(package))
        spine = [files.get(entry.get("idref"), entry.get("idref")) for entry in package.iter("{*}itemref")]
        for number, relative in enumerate(dict.fromkeys(spine)):
            name = _member_name(package_name, relative)
            if not locked.isdisjoint({name, _member_name("", relative)}):
                raise Unreadable(gettext("The book is encrypted against copying (DRM); upload a copy that is not."))
            if name in names:
                chapter = _Chapter(book, name, sheets).read(context)
                reading.blocks += chapter.blocks
                reading.warnings += chapter.warnings
            else:
                message = gettext("The chapter “{relative}” is missing from the book.")
                reading.warnings.append(message.format(relative=unquote(relative)))
            context.report(number / len(spine))
    return reading


@dataclass
class _Chapter:
    book: zipfile.ZipFile
    name: str
    sheets: dict[str, str | None]  # By name. The chapters share them.

    def read(self, context: Context) -> Reading:
        reading = read_page(self.book.read(self.name), context, self._file, self._sheet)
        for block in reading.blocks:
            block.marks = [self._within_book(mark) for mark in block.marks]
            block.cells = [replace(cell, marks=[*map(self._within_book, cell.marks)]) for cell in block.cells]
        if first := next((block for block in reading.blocks if block.text), None):
            first.marks = [Mark(MarkKind.ANCHOR, 0, 0, _anchor(self.name, "")), *first.marks]
        return reading

    def _file(self, address: str) -> bytes | None:
        try:
            return self.book.read(_member_name(self.name, address))
        except KeyError:
            return None

    def _sheet(self, address: str) -> str | None:
        name = _member_name(self.name, address)
        if name not in self.sheets:
            data = self._file(address)
            self.sheets[name] = None if data is None else decode(data, "utf-8")
        return self.sheets[name]

    def _within_book(self, mark: Mark) -> Mark:
        """Make anchors unique in the book, and lead links between chapters to them."""
        if mark.kind == MarkKind.ANCHOR:
            return mark._replace(target=_anchor(self.name, mark.target))
        if mark.kind != MarkKind.LINK or re.match(r"[\w+.-]+:|//", mark.target):
            return mark
        address, _, fragment = mark.target.partition("#")
        name = _member_name(self.name, address) if address else self.name
        return mark._replace(target="#" + _anchor(name, unquote(fragment)))


def _member_name(referrer: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(referrer), unquote(address)))


def _anchor(chapter: str, name: str) -> str:
    return re.sub(r"[^\w-]", "-", f"{chapter}--{name}" if name else chapter)


def _properties(package: etree._Element) -> dict[str, str]:
    found = {name: package.findtext(f".//{{*}}{name}") for name in ("creator", "publisher", "date", "subject")}
    return {f"dc.{name}": value.strip() for name, value in found.items() if value and value.strip()}
