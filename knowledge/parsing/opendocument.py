"""Reads ODT, ODS and ODP by translating their content to HTML, which it resembles."""

import html
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from knowledge.parsing.html import read_markup
from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Reading, Unreadable

MAX_REPEATS = 1000  # A sheet is padded out with a million empty rows.
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
# Deleted text is kept under tracked-changes, away from where it stood.
_HIDDEN = {"tracked-changes", "annotation", "note-citation", "forms", "binary-data", "desc", "hidden-text", "number"}
_SET_ASIDE = {"note-body", "text-box", "custom-shape"}
_TAGS = {"list-item": "li", "list-header": "div", "section": "div"}
_SPACES = {"s": " ", "tab": " ", "line-break": "<br>"}


def read(path: Path, context: Context) -> Reading:
    with zipfile.ZipFile(path) as package:
        manifest = "META-INF/manifest.xml"
        if manifest in package.namelist() and b"encryption-data" in package.read(manifest):
            raise Unreadable(PASSWORD_PROTECTED)
        names = [name for name in ("styles.xml", "content.xml") if name in package.namelist()]
        parts = [etree.fromstring(package.read(name), _PARSER) for name in names]
    translator = _Translator([style for part in parts for style in part.iter("{*}style", "{*}list-style")], context)
    return read_markup(translator.children(parts[-1].find("{*}body")), context)


def _attribute(element: Any, name: str, default: str = "") -> str:
    return next((str(value) for key, value in element.attrib.items() if key.endswith(f"}}{name}")), default)


class _Translator:
    def __init__(self, styles: list[Any], context: Context) -> None:
        self.styles = {_attribute(style, "name"): style for style in styles}
        self.context = context
        self.asides: list[str] = []  # Notes and text boxes, which follow the paragraph that holds them.
        self.lists: list[str] = []  # The style of each open list.

    def children(self, element: Any) -> str:
        inner = (self._translate(child) + html.escape(child.tail or "") for child in element)
        return html.escape(element.text or "") + "".join(inner)

    def _translate(self, element: Any) -> str:
        name = str(element.tag).rpartition("}")[2]
        if name in _HIDDEN or name.endswith("-source") or self._is_hidden(element):
            return ""
        if name in _SPACES:
            return _SPACES[name]
        if name in _SET_ASIDE and next(element.iterancestors("{*}p", "{*}h"), None) is not None:
            outer, self.asides = self.asides, []
            self.asides = [*outer, self.children(element)]
            return ""
        if name in {"p", "h"}:
            return self._paragraph(element, name == "h")
        if name == "list":
            return self._list(element)
        if name == "table":
            is_sheet = str(element.getparent().tag).endswith("}spreadsheet")
            heading = f"<h1>{html.escape(_attribute(element, 'name'))}</h1>" if is_sheet else ""
            rows = "".join(self._rows(element))
            return f"{heading}<table>{rows}</table>" if rows else ""
        tag = _TAGS.get(name)
        return f"<{tag}>{self.children(element)}</{tag}>" if tag else self.children(element)

    def _is_hidden(self, element: Any) -> bool:
        style = self.styles.get(_attribute(element, "style-name"))
        properties = [] if style is None else style.findall("{*}text-properties")
        return any(_attribute(each, "display") == "none" for each in [element, *properties])

    def _paragraph(self, element: Any, is_heading: bool) -> str:
        name = _attribute(element, "style-name")
        parent = _attribute(self.styles[name], "parent-style-name") if name in self.styles else ""
        tag = f"h{min(int(_attribute(element, 'outline-level', '1')) + 1, 6)}" if is_heading else "p"
        tag = "h1" if "Title" in (name, parent) else tag
        text = self.children(element)
        asides, self.asides = self.asides, []
        return f"<{tag}>{text}</{tag}>{''.join(asides)}"

    def _list(self, element: Any) -> str:
        self.lists.append(_attribute(element, "style-name") or (self.lists[-1] if self.lists else ""))
        style = self.styles.get(self.lists[-1])
        numbered = [] if style is None else style.findall("{*}list-level-style-number")
        tag = "ol" if any(_attribute(level, "level") == str(len(self.lists)) for level in numbered) else "ul"
        items = self.children(element)
        self.lists.pop()
        return f"<{tag}>{items}</{tag}>"

    def _rows(self, table: Any) -> Iterator[str]:
        for row in table.iter("{*}table-row"):
            if next(row.iterancestors("{*}table")) is table and "".join(row.itertext()).strip():
                cells = "".join(self._cell(cell) for cell in row.findall("{*}table-cell"))
                yield self._repeated(f"<tr>{cells}</tr>", row, "number-rows-repeated")

    def _cell(self, cell: Any) -> str:
        columns, rows = (int(_attribute(cell, f"number-{way}-spanned", "1")) for way in ("columns", "rows"))
        markup = f"<td colspan={columns} rowspan={rows}>{self.children(cell)}</td>"
        return (
            self._repeated(markup, cell, "number-columns-repeated") if len(cell) or cell.getnext() is not None else ""
        )

    def _repeated(self, markup: str, element: Any, attribute: str) -> str:
        count = min(int(_attribute(element, attribute, "1")), MAX_REPEATS)
        self.context.unpack(len(markup) * (count - 1))
        return markup * count
