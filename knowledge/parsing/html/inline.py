"""The text that links and form fields stand for."""

import re
from urllib.parse import urljoin
from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import classes, integer, text_of
from knowledge.parsing.inline import TICKED, UNTICKED

_GENERIC_LINK_TEXT = re.compile(
    r"(?:(?:click|see|go) )?(?:here|hier|ici|aquí)\W?|(?:(?:this|the) )?(?:link|url)|this (?:form|page|site|website)",
    re.I,
)
_WITHOUT_VALUE = {"hidden", "password", "submit", "reset", "button", "image", "file"}


def resolved(address: str, base: str) -> str:
    try:
        return urljoin(base, address) if base and address and not address.startswith("#") else address
    except ValueError:
        return address


def needed_address(address: str, words: str) -> str:
    """Return a link's address if its words are of no use without it, else ""."""
    if address.startswith(("mailto:", "tel:")):
        recipient = address.partition(":")[2].partition("?")[0]
        return "" if re.sub(r"\W", "", recipient) in re.sub(r"\W", "", words) else recipient
    is_web = address.startswith(("http://", "https://"))
    return address if is_web and _GENERIC_LINK_TEXT.fullmatch(words.strip()) else ""


def field_value(field: Element) -> str:
    """Return what an `input` or a `select` shows."""
    if field.tag == "select":
        options = list(field.iter("option"))
        is_drop_down = "multiple" not in field.attrib and integer(field, "size", 1) <= 1
        chosen = [option for option in options if "selected" in option.attrib] or options[:is_drop_down]
        return ", ".join(text_of(option).strip() for option in chosen)
    kind = field.get("type", "text").lower()
    if kind in {"checkbox", "radio"}:
        return "" if field.get("role") == "button" else TICKED if "checked" in field.attrib else UNTICKED
    return "" if kind in _WITHOUT_VALUE else field.get("value", "")


def drawn_tick_box(element: Element) -> str:
    """Return the sign for a tick box that is drawn by styles alone, else ""."""
    if state := element.get("aria-checked"):
        return TICKED if state == "true" else UNTICKED
    names = classes(element)
    if "data-inline-task-id" in element.attrib:  # Confluence.
        return TICKED if "checked" in names else UNTICKED
    return TICKED if "checkbox-on" in names else UNTICKED if "checkbox-off" in names else ""  # Notion.


def emoji(image: Element) -> str:
    """Return the character that a picture stands for, else ""."""
    text = image.get("data-emoji-fallback") or image.get("alt", "").strip()
    return (
        text
        if 0 < len(text) <= 8 and all(character > "\u2000" and not character.isalnum() for character in text)
        else ""
    )
