"""Reads the words that an SVG drawing shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.utils.translation import gettext
from lxml import etree

from knowledge.parsing.elements import name_of
from knowledge.parsing.html import read_markup
from knowledge.parsing.inline import has_words, subscript, superscript
from knowledge.parsing.reading import Context, Reading
from knowledge.text.blocks import Block, Kind

Style = dict[str, str]

_NOT_DRAWN = {"title", "desc", "metadata", "style", "script", "clipPath", "mask"}
_DEFINITIONS = {"defs", "symbol", "pattern", "marker"}
_INHERITED = {"visibility", "fill", "fill-opacity", "stroke", "font-size", "text-decoration"}
_PROPERTIES = {*_INHERITED, "display", "opacity", "baseline-shift"}
_ZERO = re.compile(r"(?:0+\.?0*|\.0+)[a-z%]*")


def read(path: Path, context: Context) -> Reading:
    # Illustrator names its namespaces with entities, and a photograph in a drawing is one huge attribute.
    parser = etree.XMLParser(resolve_entities="internal", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(path.read_bytes().lstrip(), parser)
    drawing = _Drawing(context)
    for sheet in root.iter("{*}style"):
        for rule in re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet.text or "", flags=re.S).split("}"):
            selectors, _, declarations = rule.partition("{")
            for selector in selectors.split(","):
                drawing.rules.setdefault(selector.strip(), {}).update(_declared(declarations))
    drawing.used = {value[1:] for use in root.iter("{*}use") for name, value in use.items() if name.endswith("href")}
    return Reading(list(drawing.blocks(root, {})))


@dataclass
class _Drawing:
    context: Context
    rules: dict[str, Style] = field(default_factory=dict)  # By selector. Only a tag, a class or an id is matched.
    used: set[str] = field(default_factory=set)

    def blocks(self, element: etree._Element, inherited: Style, is_drawn: bool = True) -> Iterator[Block]:
        tag, style = name_of(element), self._style(element, inherited)
        is_drawn = element.get("id") in self.used or (is_drawn and tag not in _DEFINITIONS)
        if tag in _NOT_DRAWN:
            return
        if tag in {"text", "flowRoot"} and is_drawn:
            yield Block(Kind.PARAGRAPH, " ".join("".join(self._pieces(element, style, [element.get("y")])).split()))
        elif tag == "foreignObject" and is_drawn:  # HTML, as draw.io and Mermaid write their labels.
            if not self._leaves_out("".join(element.itertext()), style | {"fill": "black"}):
                yield from read_markup(_html_in(element), self.context).blocks
        else:
            children = list(element.iterchildren(etree.Element))
            if tag == "switch":  # It draws its first child that applies.
                children = [child for child in children if _applies(child)][:1] or children[-1:]
            for child in children:
                yield from self.blocks(child, style, is_drawn)

    def _pieces(self, element: etree._Element, style: Style, baselines: list[str | None]) -> Iterator[str]:
        yield self._shown(element.text, style)
        for child in element.iterchildren(etree.Element):
            if name_of(child) not in _NOT_DRAWN:
                inner = self._style(child, style)
                moves_down = child.get("y", baselines[-1]) != baselines[-1] or ("x" in child.attrib and child.get("dy"))
                baselines.append(child.get("y", baselines[-1]))
                text = "".join(self._pieces(child, inner, baselines))
                shift = {"super": superscript, "sub": subscript}.get(inner.get("baseline-shift", ""), str)
                yield f" {text}" if moves_down or name_of(child) == "flowPara" else shift(text)
            yield self._shown(child.tail, style)

    def _shown(self, text: str | None, style: Style) -> str:
        if text and text.strip() and "line-through" in style.get("text-decoration", ""):
            self.context.has_struck_text = True
            return " "
        return " " if self._leaves_out(text or "", style) else text or ""

    def _leaves_out(self, text: str, style: Style) -> bool:
        is_unfilled = style.get("fill") in {"none", "transparent"} or _ZERO.fullmatch(style.get("fill-opacity", ""))
        is_hidden = (
            style.get("display") == "none"
            or style.get("visibility") in {"hidden", "collapse"}
            or _ZERO.fullmatch(style.get("font-size", ""))
            or (is_unfilled and style.get("stroke", "none") == "none")
        )
        return bool(is_hidden and has_words(text)) and self.context.leaves_out(gettext("hidden text in the drawing"))

    def _style(self, element: etree._Element, inherited: Style) -> Style:
        style = {name: value for name, value in inherited.items() if name in _INHERITED}
        style |= {name: value.strip().lower() for name, value in element.items() if name in _PROPERTIES}
        tag, classes = name_of(element), element.get("class", "").split()
        selectors = [tag, *(f"{prefix}.{name}" for prefix in ("", tag) for name in classes), f"#{element.get('id')}"]
        for selector in selectors:
            style |= self.rules.get(selector, {})
        style |= _declared(element.get("style", ""))
        # Nothing within an element that is not displayed, or is transparent, can show itself again.
        if inherited.get("display") == "none" or _ZERO.fullmatch(style.get("opacity", "")):
            style["display"] = "none"
        return style


def _html_in(foreign_object: etree._Element) -> str:
    """Return the HTML without its colours: white words are not hidden on the shape that is drawn behind them."""
    for element in foreign_object.iter(etree.Element):
        element.tag = name_of(element)
        element.attrib.pop("color", None)
        element.set("style", re.sub(r"(?<![\w-])color\s*:[^;]*", "", element.get("style", "")))
    return "".join(etree.tostring(element, method="html", encoding="unicode") for element in foreign_object)


def _declared(declarations: str) -> Style:
    pairs = (declaration.lower().replace("!important", "").partition(":") for declaration in declarations.split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() in _PROPERTIES}


def _applies(child: etree._Element) -> bool:
    extensions = child.get("requiredExtensions")
    return "systemLanguage" not in child.attrib and extensions in {None, "http://www.w3.org/1999/xhtml"}
