"""What the class names of wikis, site generators and highlighters say about an element."""

import re
from itertools import islice
from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import classes, words_in
from knowledge.parsing.prose import opens_with_warning

_WARNING_WORDS = {"warning", "warn", "caution", "danger", "important", "attention"}
_BOX_WORDS = {"admonition", "admonitionblock", "alert", "callout", "notice", "note", "box", "panel", "message", "hint"}
_BOX_WORDS |= {"macro", "aside", "block", "notification", "banner", "notecard"}
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode +|src-)([\w+#.-]+)")
_NO_LANGUAGE = {"default", "none", "plain", "plaintext", "text", "txt", "nohighlight"}


def is_warning(element: Element) -> bool:
    if element.tag == "blockquote" and opens_with_warning(_opening(element)):
        return True
    if element.tag in {"body", "main"}:
        return False
    kinds = (element.get(name, "") for name in ("data-type", "data-callout", "data-panel-type", "epub:type"))
    if not _WARNING_WORDS.isdisjoint([*kinds, *(name.lower() for name in classes(element))]):
        return True
    words = words_in(element.get("class", ""))
    return bool(words & {*_WARNING_WORDS, "error", "critical"}) and (
        bool(words & _BOX_WORDS) or element.get("role") == "alert"
    )


def _opening(element: Element) -> str:
    is_shallow = len(list(islice(element.iter(), 200))) < 200
    return "".join(islice(element.itertext(), 6)).lstrip() if is_shallow else ""


def is_title(element: Element) -> bool:
    """Return whether an element is the title of the box that it is in."""
    return element.tag == "summary" or not words_in(element.get("class", "")).isdisjoint({"title", "heading", "header"})


def code_language(element: Element) -> str:
    """Return the language that a `pre`, its `code` or a wrapper names, else ""."""
    named = _LANGUAGE.search(element.get("class", "") + " " + element.get("data-syntaxhighlighter-params", ""))
    language = named[1] if named else element.get("data-lang") or element.get("data-language", "")
    return "" if language in _NO_LANGUAGE else language
