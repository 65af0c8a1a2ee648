"""Tells why an element is out of sight: a reader opens it with a click, or it is furniture such as a menu."""

import re
from xml.etree.ElementTree import Element

from knowledge.parsing.html.cascade import OPENS
from knowledge.parsing.html.nodes import Node
from knowledge.parsing.html.tree import HEADINGS, text_of, words_in

MAX_PREHEADER_LENGTH = 300
_FURNITURE_ROLES = {"menu", "menubar", "listbox", "dialog", "alertdialog", "tooltip", "status", "alert", "progressbar"}
_FURNITURE_WORDS = {
    *("menu", "submenu", "dropdown", "nav", "navbar", "sidebar", "modal", "dialog", "popup", "popover", "tooltip"),
    *("tooltiptext", "toast", "overlay", "cookie", "spinner", "loading", "skip", "logo", "icon", "mobile", "print"),
    *("sr", "visually", "visuallyhidden", "reader", "screenreader", "assistive", "preheader", "preview", "sortkey"),
}
_PANEL_WORDS = {
    *("tab", "tabs", "tabbed", "tabcontent", "tabpanel", "accordion", "collapse", "collapsed", "collapsible"),
    *("expand", "expander", "expandable", "toggle", "spoiler", "carousel", "slide", "slides"),
}
_INNER_WORDS = {"body", "content", "pane", "panel", "block"}
_CONTROL_WORDS = {"button", "btn", "toggle", "trigger", "header", "heading", "title", "question"}
_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab", "onclick")
_OPENING_LINK = re.compile(r"toggle|collaps|\btab|note|onclick|javascript:", re.I)
_OPENING_SCRIPT = re.compile(r"toggle|show|open|expand|collaps|display|hidden", re.I)
_ID_IN_SCRIPT = re.compile(r"""(?:getElementById\(\s*["']|["']#)([\w-]+)""")


def controlled_ids(root: Element) -> set[str]:
    """Return the words by which the page's buttons, links and click handlers name what they open."""
    named: list[str] = []
    has_handlers = False
    for element in root.iter():
        if not element.attrib:
            continue
        has_handlers |= "onclick" in element.attrib
        named += filter(None, map(element.get, _TARGET_ATTRIBUTES))
        address = element.get("href", "")
        if address.startswith(("#", "javascript:")):
            others = [value for value in element.attrib.values() if value != address or value[0] != "#"]
            named += [address] * bool(_OPENING_LINK.search(" ".join([*element.attrib, *others])))
    for script in root.iter("script"):
        if script.text and (has_handlers or "click" in script.text):
            named += _ID_IN_SCRIPT.findall(script.text)
    return set(re.findall(r"[\w-]+", " ".join(named)))


def is_hidden_furniture(element: Element) -> bool:
    if role := element.get("role"):
        return role in _FURNITURE_ROLES or (role != "tabpanel" and bool(_FURNITURE_WORDS & _words(element)))
    is_control = element.tag in {"dialog", "button", "label"} or "aria-live" in element.attrib
    return is_control or bool(_FURNITURE_WORDS & _words(element))


def is_preheader(element: Element, style: dict[str, str]) -> bool:
    """Return whether it is a mail's line for the inbox, which is hidden in a way for each program."""
    is_for_mail = "mso-hide" in style or {"display", "max-height", "overflow"} <= style.keys()
    return is_for_mail and sum(map(str.isalnum, text_of(element))) <= MAX_PREHEADER_LENGTH


def opens_on_click(node: Node, style: dict[str, str], controlled: set[str]) -> bool:
    element = node.etree_element
    if OPENS in style or element.get("id") in controlled or element.get("hidden") == "until-found":
        return True
    if element.get("role") == "tabpanel" or "x-show" in element.attrib or _PANEL_WORDS & _words(element):
        return True
    if node.previous is not None and _opens_next(node.previous.etree_element):
        return True
    around = _words(node.parent.etree_element) if node.parent is not None else frozenset()
    is_in_group = bool(around & {*_PANEL_WORDS, "faq"}) and not around & _INNER_WORDS
    return is_in_group and element.tag in {"div", "section", "dd"}


def _opens_next(element: Element) -> bool:
    """Return whether an element is, or only wraps, a control that opens what follows it."""
    for control in (element, *element) if len(element) == 1 else (element,):
        if any(name in control.attrib for name in _TARGET_ATTRIBUTES[:-1]):  # It names what it opens.
            return False
        words = _words(control)
        is_clickable = control.tag in {"button", "a", "label", "dt", *HEADINGS} or bool(words & _CONTROL_WORDS)
        if "aria-expanded" in control.attrib or _OPENING_SCRIPT.search(control.get("onclick", "")):
            return True
        if is_clickable and words & {*_PANEL_WORDS, "faq", "question"}:
            return True
    return False


def _words(element: Element) -> frozenset[str]:
    return words_in(f"{element.get('class', '')} {element.get('id', '')}")
