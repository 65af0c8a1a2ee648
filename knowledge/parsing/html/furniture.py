"""Tells a page's content from its navigation, scripts and other furniture."""

from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import classes, empty

_TAGS = {"title", "script", "style", "template", "noscript", "datalist", "nav", "xml"}
_ROLES = {"navigation", "search", "banner", "contentinfo", "doc-backlink", "doc-pagebreak"}
_CLASSES = {
    *("headerlink", "hash-link", "header-anchor", "anchorjs-link", "mw-editsection"),
    *("footnote-backref", "footnote-back", "reversefootnote", "data-footnote-backref", "mw-cite-backlink"),
    *("linenos", "lineno", "linenodiv", "rouge-gutter", "line-numbers-rows", "lnt"),
}
_SECTIONS = {"article", "main", "blockquote", "section", "figure", "aside"}  # A footer within these is their own.


def remove_furniture(root: Element) -> None:
    stack = [(child, False, False) for child in root]
    while stack:
        element, is_in_section, is_in_header = stack.pop()
        if element.tag == "svg":  # Its styles are its own.
            for script in element.iter("script"):
                empty(script)
        elif (
            _is_furniture(element)
            or (element.tag == "footer" and not is_in_section)
            or (element.tag == "header" and not is_in_header and _is_site_header(element))
        ):
            empty(element)
        elif len(element):
            is_in_section = is_in_section or element.tag in _SECTIONS
            is_in_header = is_in_header or element.tag == "header"
            stack += [(child, is_in_section, is_in_header) for child in element]


def main_parts(root: Element) -> list[Element]:
    """Return the parts that the page marks as its main content, or else the whole page."""
    parts, stack = [], [root]
    while stack:
        element = stack.pop()
        if element.tag != "main" and element.get("role") != "main":
            stack += reversed(element)
        elif any(text.strip() for text in element.itertext()):
            parts.append(element)
    return parts or [root]


def _is_site_header(header: Element) -> bool:
    return header.find(".//nav") is not None and header.find(".//h1") is None


def _is_furniture(element: Element) -> bool:
    return element.tag in _TAGS or element.get("role") in _ROLES or not _CLASSES.isdisjoint(classes(element))
