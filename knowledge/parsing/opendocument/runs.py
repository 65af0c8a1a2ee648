"""Reads what is inside a paragraph: spans, links, fields, notes and the shapes that are anchored to it."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from knowledge.parsing.colours import UNKNOWN, is_black
from knowledge.parsing.elements import attributes, name_of
from knowledge.parsing.inline import has_words
from knowledge.parsing.office.margins import PAGE_NUMBER
from knowledge.parsing.office.omissions import Hidden
from knowledge.parsing.office.pictures import MIN_LENGTH_IN_MARGIN
from knowledge.parsing.office.shapes import Shape
from knowledge.parsing.office.tables import as_notes
from knowledge.parsing.office.text import Format, Paragraph, Run
from knowledge.parsing.opendocument.forms import fieldmark_text
from knowledge.parsing.opendocument.package import integer, link_address
from knowledge.parsing.opendocument.scope import Scope
from knowledge.parsing.opendocument.shapes import SHAPES, shape_of
from knowledge.parsing.opendocument.styles import Style

if TYPE_CHECKING:
    from knowledge.parsing.opendocument.flow import FlowReader

MAX_SPACES = 200
# Deleted text is kept under tracked-changes, away from where it stood.
UNSHOWN = {
    *("tracked-changes", "annotation", "note-citation", "forms", "binary-data", "desc", "number", "placeholder"),
    *("script", "title", "hidden-paragraph", "enhanced-geometry", "image", "object", "object-ole", "event-listeners"),
}
_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")


class RunReader:
    def __init__(self, flow: "FlowReader", scope: Scope, paragraph: Paragraph) -> None:
        self._flow, self._styles, self._writer = flow, flow.styles, flow.writer
        self._scope, self._paragraph = scope, paragraph

    def read(self, element: Any, style: Format) -> None:
        self._add_content(element, style)
        if not self._paragraph.runs and style.is_code:
            self._write("", style)

    def _add_content(self, element: Any, style: Format) -> None:
        if element.text:
            self._write(_collapsed(element.text), style)
        for child in element:
            self.add(child, style)
            if child.tail:
                self._write(_collapsed(child.tail), style)

    def _write(self, text: str, style: Format) -> None:
        self._paragraph.runs.append(Run(text, style))

    def add(self, element: Any, style: Format) -> None:
        name, stated = name_of(element), attributes(element)
        match name:
            case "span":
                self._add_content(
                    element, self._styles.format(style, self._styles.get("text", stated.get("style-name", "\0")))
                )
            case "s":
                self._write(" " * min(integer(stated.get("c")), MAX_SPACES), style)
            case "tab" | "line-break":
                self._write("\t" if name == "tab" else "\n", style)
            case "a":  # Programs give links a colour of their own.
                self._add_content(element, style._replace(link=_address(stated.get("href", "")), colour=None))
            case "bookmark" | "bookmark-start" | "reference-mark" | "reference-mark-start":
                self._paragraph.runs.append(Run("", style, stated.get("name", "")))
            case "bookmark-ref" | "reference-ref":
                self._add_content(element, style._replace(link=style.link or f"#{stated.get('ref-name', '')}"))
            case "note-ref" if stated.get("reference-format", "text") == "text":
                self._add_content(element, style._replace(shift=1))
            case "ruby-text":
                self._write(f"({''.join(element.itertext())})", style)
            case "page-number" | "page-count" if self._scope.is_margin or self._writer.omissions.page:
                self._write(PAGE_NUMBER * self._scope.is_margin, style)
            case "hidden-text" if stated.get("is-hidden") == "true":
                self._write(
                    "".join(element.itertext()) or stated.get("string-value", ""), style._replace(is_hidden=True)
                )
            case "fieldmark":
                self._write(fieldmark_text(element), style._replace(font=""))
            case "content-control" if stated.get("showing-place-holder") == "true":
                pass
            case "note":
                if not self._is_left_out(element, style):
                    for body in element.iterfind("{*}note-body"):
                        self._paragraph.attached += as_notes(
                            self._flow.blocks(body, self._scope.apart(self._scope.page))
                        )
            case "g":
                self._add_group(element, style)
            case _ if name in SHAPES:
                self._add_shape(element, style)
            case "title" if "text:" in element.tag:  # A field. A shape's title is its description.
                self._add_content(element, style)
            case _ if name not in UNSHOWN:
                self._add_content(element, style)

    def _is_left_out(self, element: Any, style: Format) -> bool:
        """Return whether a note or a shape goes with the hidden or struck-out text that it stands in."""
        self._writer.context.has_struck_text |= style.is_struck
        return style.is_struck or (style.is_hidden and self._flow.leaves_out(element))

    def _add_group(self, group: Any, style: Format) -> None:
        scope, self._scope = self._scope, self._scope._replace(behind_shapes=UNKNOWN)
        if attributes(group).get("display") != "none" or not self._flow.leaves_out(group):
            for member in group:
                self.add(member, style)
        self._scope = scope

    def _add_shape(self, element: Any, style: Format) -> None:
        graphic, omissions = self._styles.of_shape(element), self._writer.omissions
        is_inline = attributes(element).get("anchor-type") == "as-char"
        if self._is_left_out(element, style._replace(is_struck=style.is_struck and is_inline)):
            return
        shape = shape_of(element, graphic, self._flow.package)
        holders = [*element.iterfind("{*}text-box"), *([] if name_of(element) == "frame" else [element])]
        is_worded = any(has_words(text) for each in element.iter("{*}p", "{*}h") for text in each.itertext())
        if shape.is_hidden and omissions.leaves_out(Hidden.SHAPE, is_worded or bool(shape.picture or shape.blocks)):
            return
        if shape.unread:
            omissions.note_unread(shape.unread)
        if len(shape.blocks) == 1 and (is_inline or name_of(element) == "control"):
            padding = " " * (name_of(element) == "control")
            self._write(f"{padding}{shape.blocks[0].text}{padding}", style._replace(font="", shift=0))
        else:
            self._paragraph.attached += shape.blocks
        if shape.picture and (not self._scope.is_margin or shape.picture.length >= MIN_LENGTH_IN_MARGIN):
            self._paragraph.attached += self._writer.pictures.blocks_in_text(shape.picture, self._flow.is_scan)
        if not (is_worded or is_inline or self._scope.is_margin):
            self._note_bar(shape, graphic)
        behind = style.shading or self._scope.background if is_inline else self._scope.behind_shapes
        inner = self._scope.apart(shape.fill or behind)
        if name_of(element) != "frame":
            inner = inner._replace(format=self._styles.format(Format(), graphic))
        for holder in holders:
            self._paragraph.attached += self._flow.blocks(holder, inner)

    def _note_bar(self, shape: Shape, graphic: Style) -> None:
        """Note an empty black shape that is drawn in front of the text."""
        placing = graphic.other
        is_in_front = placing.get("wrap", "run-through") == "run-through" and placing.get("run-through") != "background"
        if not (is_black(shape.fill) and shape.is_rectangle and is_in_front and shape.area):
            return
        relations = placing.get("vertical-rel", "paragraph"), placing.get("horizontal-rel", "paragraph")
        is_beside_text = relations[0].startswith("paragraph") and relations[1].startswith(("paragraph", "page-content"))
        self._writer.add_bar(self._paragraph, shape.area, is_beside_text and shape.is_upright)


def _collapsed(text: str) -> str:
    return _WHITE_SPACE.sub(" ", text) if "  " in text or "\n" in text or "\t" in text else text


def _address(href: str) -> str:
    return unquote(href) if href.startswith("#") else link_address(href)
