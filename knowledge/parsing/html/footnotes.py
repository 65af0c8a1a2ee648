"""Puts each footnote in the place of its reference, from where it is read after the paragraph."""

import re
from itertools import islice
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import BLOCK_TAGS, holds_words, replace, text_of

NOTE = "Note"  # The tag of a note that has been moved. No parsed tag has a capital.
MAX_REPEATED_LENGTH = 500  # Characters and elements. A longer note follows only its first reference.
_LABEL = re.compile(r"[\[(]?([0-9]{1,4}|[a-z]|[ivx]{1,5}|[*†‡§]{1,3})(?::\d+)?[\])]?\.?", re.I)
_REFERENCE = re.compile(r"noteref|footnote|endnote|fnref|#(?:_ftn|_edn|ftnt)\d", re.I)
_NOTE_TAGS = {"li", "p", "div", "aside", "dd", "span", "section"}


def move_footnotes(root: Element, parts: list[Element]) -> None:
    """Move the notes that `parts`, the page's content, refer to."""
    labels = {link: label for part in parts for link in part.iter("a") if (label := _label(link))}
    if not labels:
        return
    parents = {child: parent for parent in root.iter() for child in parent}
    order = {element: index for index, element in enumerate(root.iter())}
    targets = {name: element for element in reversed(order) for key in ("id", "name") if (name := element.get(key))}
    references = [(link, label) for link, label in labels.items() if _is_reference(link, parents[link])]
    moved: dict[Element, Element] = {}
    short: set[Element] = set()
    within_notes: set[Element] = set()
    for link, label in references:
        if link.tag != "a":  # It led back from a note, and has gone.
            continue
        address = link.get("href", "")
        note = _note(targets.get(unquote(address[1:])) if address.startswith("#") else None, parents)
        if parents[link].tag == "sup":
            parents[link].tag = "span"
            for sibling in parents[link]:
                sibling.tail = (sibling.tail or "").strip(", ")
        if note is not None and link not in within_notes and order[note] > order[link] and note not in moved:
            moved[note] = _take(note, label)
            within_notes.update(inner := list(moved[note].iter()))
            if len(inner) + len(text_of(moved[note])) <= MAX_REPEATED_LENGTH:
                short.add(note)
        elif note is None or note not in short or link in within_notes:
            link[:], link.text = [], f" [{label}]"
            continue
        replace(link)
        link.append(moved[note])


def _label(link: Element) -> str:
    """Return the number or sign that is the whole text of a link to an anchor, else ""."""
    if "#" not in link.get("href", "") or len(list(islice(link.iter(), 10))) == 10:
        return ""
    return match[1] if (match := _LABEL.fullmatch(text_of(link).strip())) else ""


def _is_reference(link: Element, parent: Element) -> bool:
    """A raised "[1]" that is not called a footnote cites the list of sources, which stays where it is."""
    is_raised = parent.tag == "sup" or link.find(".//sup") is not None
    return (is_raised and "[" not in text_of(link)) or any(
        map(_REFERENCE.search, (*link.attrib, *link.attrib.values()))
    )


def _note(target: Element | None, parents: dict[Element, Element]) -> Element | None:
    """Return the element that holds the note, which is the target itself unless that is only the note's number."""
    for _ in range(4):
        if target is None or target not in parents:
            return None
        if target.tag in BLOCK_TAGS or (target.tag == "span" and len(text_of(target)) > 8):
            return target if target.tag in _NOTE_TAGS else None
        parent = parents[target]
        target = parent if len(parent) and parent[0] is target and not (parent.text or "").strip(" \n[(") else None
    return None


def _take(note: Element, label: str) -> Element:
    """Move a note's content to a new element, without its number and its links back."""
    taken = Element(NOTE)
    taken.text, taken[:] = note.text, list(note)
    replace(note)
    for element in list(taken.iter()):
        if element is not taken and element.tag in {"a", "sup", "span"} and len(element) < 4:
            is_back = element.tag == "a" and element.get("href", "").startswith("#") and not holds_words(element)
            is_labelled = element.tag == "a" or "label" in element.get("class", "") or _opens(element, taken)
            if is_back or (is_labelled and text_of(element).strip(" \n[]().") == label):
                replace(element)
    return taken


def _opens(element: Element, note: Element) -> bool:
    while len(note) and not (note.text or "").strip():
        note = note[0]
        if note is element:
            return True
    return False
