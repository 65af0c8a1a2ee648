"""Writes MathML, as found in web pages and OpenDocument, as linear text."""

import re
from xml.etree.ElementTree import Element

from knowledge.parsing.elements import MAX_DEPTH, name_of, too_deep
from knowledge.parsing.equations.notation import accented, as_base, fraction, raised, root
from knowledge.parsing.inline import subscript

_TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_UNSHOWN = {"annotation", "annotation-xml", "mphantom"}
_SPACED = frozenset("=+−-×÷·⋅±∓<>≤≥≠≈≡→⇒⇔∈∝")
_SIGNS = {0x2D: "−", 0x2061: " ", 0x2062: "", 0x2063: ",", 0x2064: " "}
_ACCENTS = {"¯": "\u0304", "‾": "\u0304", "―": "\u0304", "ˉ": "\u0304", "^": "\u0302", "~": "\u0303", "→": "\u20d7"}


def linear_text(equation: Element) -> str:
    """Return MathML in the form `x = (a + b)/2`."""
    levels = [[equation]]
    while children := [child for element in levels[-1] for child in element]:
        levels.append(children)
    if len(levels) > MAX_DEPTH:  # Each level copies the text of those within it.
        raise too_deep()
    texts: dict[Element, str] = {}
    for element in (element for level in reversed(levels) for element in level):
        texts[element] = _spelled(element, [texts.pop(child) for child in element])
    text = re.sub(r"(^|[=<>≤≥≈] |[(\[,] ?)([−±]) ", r"\1\2", " ".join(texts[equation].split()))
    return text or equation.get("alttext", "")


def local_name(element: Element) -> str:
    return name_of(element).rpartition(":")[2]  # In HTML, a prefix is part of the tag.


def _spelled(element: Element, parts: list[str]) -> str:
    name = local_name(element)
    if name in _UNSHOWN:
        return ""
    if name in _TOKENS:
        text = "".join(element.itertext())
        if name == "mtext":
            return text
        text = text.translate(_SIGNS)
        if name == "mi" and len(text.strip()) > 1:  # A function or a word, which must not join its neighbours.
            return f" {text} "
        return f" {text.strip()} " if text.strip() in _SPACED else text.strip() or text[:1]
    match name, [part.strip() for part in parts]:
        case "mfrac", [above, below]:
            return fraction(above, below)
        case "msqrt", _:
            return root("".join(parts).strip())
        case "mroot", [base, degree]:
            return root(base, degree)
        case "mover", [base, accent] if accent in _ACCENTS:
            return accented(base, _ACCENTS[accent])
        case "msup" | "mover", [base, above]:
            return as_base(base) + raised(above.replace(" ", ""))
        case "msub" | "munder", [base, below]:
            return as_base(base) + _lowered(below)
        case "msubsup" | "munderover", [base, below, above]:
            return as_base(base) + _lowered(below) + raised(above.replace(" ", "")) + " "
        case "mfenced", inner:
            separator = element.get("separators", ",")[:1]
            return element.get("open", "(") + f"{separator} ".join(inner) + element.get("close", ")")
        case "mtable", rows:
            return "; ".join(rows)
        case "mtr" | "mlabeledtr", cells:
            return " ".join(cells)
        case "mspace", _:
            return " "
    for index, child in enumerate(element):  # 1½ is not 11/2, nor is ½x 1/2x.
        if local_name(child) == "mfrac" and len(parts) > 1:
            parts[index] = f" {parts[index]} "
    joined = (element.text or "").strip() + "".join(parts)
    return joined.replace("( ", "(").replace(" )", ")")


def _lowered(text: str) -> str:
    lowered = subscript(text.replace(" ", ""))
    return f"{lowered} " if lowered[-1:].isalpha() else lowered
