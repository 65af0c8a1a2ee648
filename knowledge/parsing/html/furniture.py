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
    stack = [(child, False) for child in root]
    while stack:
        element, is_in_section = stack.pop()
        if element.tag == "svg":  # Its styles are its own.
            for script in element.iter("script"):
                empty(script)
        elif _is_furniture(element) or (element.tag == "footer" and not is_in_section):
            empty(element)
        elif len(element):
            is_in_section = is_in_section or element.tag in _SECTIONS
            stack += [(child, is_in_section) for child in element]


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


def _is_furniture(element: Element) -> bool:
    if element.tag == "header" and element.find(".//nav") is not None and element.find(".//h1") is None:
        return True
    return element.tag in _TAGS or element.get("role") in _ROLES or not _CLASSES.isdisjoint(classes(element))
