"""Spells out MathML, and what KaTeX and MathJax make of it, as one line of text."""

import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert

from knowledge.parsing.html.tree import classes, empty, parse, text_of
from knowledge.parsing.inline import subscript, superscript

MAX_TEX_LENGTH = 5000
_DELIMITED = re.compile(r"\\[(\[](.*)\\[)\]]", re.S)
# These hold an equation twice: drawn for the eye, and as MathML for screen readers.
_RENDERED = {"katex", "MathJax", "MathJax_CHTML", "MathJax_SVG", "mwe-math-element"}
_TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_UNSHOWN = {"annotation", "annotation-xml", "mphantom"}
_SPACED = frozenset("=+−-×÷·⋅±∓<>≤≥≠≈≡→⇒⇔∈∝")
_SIGNS = {0x2D: "−", 0x2061: " ", 0x2062: "", 0x2063: ",", 0x2064: " "}
_ACCENTS = {"¯": "\u0304", "‾": "\u0304", "―": "\u0304", "ˉ": "\u0304", "^": "\u0302", "~": "\u0303", "→": "\u20d7"}
_ONE_TERM = re.compile(r"(?:\d+(?:[.,]\d+)*|[^\W\d])[⁰¹²³⁴-⁹₀-₉]*|\([^()]*\)")


def spell_out_equations(root: Element) -> None:
    sources = {script.get("id"): script for script in root.iter("script") if _is_tex_script(script)}
    stack = [root]
    while stack:
        element = stack.pop()
        names, equation = classes(element), element
        if "MathJax_Preview" in names or (
            sources and element.get("id", "").removesuffix("-Frame") in sources and element.tag != "script"
        ):
            empty(element)  # MathJax 2 drew it from the script beside it.
            continue
        if _name(element) == "math":
            text = linear_text(element)
        elif element.tag == "mjx-container" or not _RENDERED.isdisjoint(names):
            equation = next(element.iter("math"), Element("math"))
            text = linear_text(equation) or element.get("aria-label", "")
        elif _is_tex_script(element) or "language-math" in names:
            text = tex_as_text(text_of(element))
        elif ("math" in names or "arithmatex" in names) and (tex := _DELIMITED.fullmatch((element.text or "").strip())):
            text = tex_as_text(tex[1])
        else:
            stack += element
            continue
        if text:
            empty(element, text)
            element.tag = "div" if element.tag == "div" or equation.get("display") == "block" else "span"


def tex_as_text(tex: str) -> str:
    """Return TeX as linear text, or as it is if it cannot be parsed."""
    try:
        return (linear_text(parse(convert(tex))) if len(tex) <= MAX_TEX_LENGTH else "") or tex
    except Exception:  # The library's errors have no common class.
        return tex


def linear_text(equation: Element) -> str:
    """Return MathML in the form `x = (a + b)/2`."""
    texts: dict[Element, str] = {}
    for element in reversed(list(equation.iter())):  # Children come before their parent.
        texts[element] = _spelled(element, [texts.pop(child) for child in element])
    text = re.sub(r"(^|[=<>≤≥≈] |[(\[,] ?)([−±]) ", r"\1\2", " ".join(texts[equation].split()))
    return text or equation.get("alttext", "")


def _is_tex_script(element: Element) -> bool:
    return element.tag == "script" and element.get("type", "").startswith("math/tex")


def _name(element: Element) -> str:
    return element.tag.rpartition(":")[2].rpartition("}")[2]


def _spelled(element: Element, parts: list[str]) -> str:
    name = _name(element)
    if name in _UNSHOWN:
        return ""
    if name in _TOKENS:
        if name == "mtext":
            return text_of(element)
        text = text_of(element).translate(_SIGNS)
        if name == "mi" and len(text.strip()) > 1:  # A function or a word, which must not join its neighbours.
            return f" {text} "
        return f" {text.strip()} " if text.strip() in _SPACED else text.strip() or text[:1]
    match name, [part.strip() for part in parts]:
        case "mfrac", [above, below]:
            return f"{_grouped(above)}/{_grouped(below)}"
        case "msqrt", _:
            return f"√{_grouped(''.join(parts).strip())}"
        case "mroot", [base, degree]:
            return f"{_grouped(base)}^(1/{_grouped(degree)})"
        case "mover", [base, accent] if accent in _ACCENTS:
            return base + _ACCENTS[accent]
        case "msup" | "mover", [base, above]:
            return _base(base) + _raised(above)
        case "msub" | "munder", [base, below]:
            return _base(base) + _lowered(below)
        case "msubsup" | "munderover", [base, below, above]:
            return f"{_base(base)}{_lowered(below)}{_raised(above)} "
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
        if _name(child) == "mfrac" and len(parts) > 1:
            parts[index] = f" {parts[index]} "
    joined = (element.text or "").strip() + "".join(parts)
    return joined.replace("( ", "(").replace(" )", ")")


def _grouped(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) or (text.isalpha() and len(text) > 3) else f"({text})"


def _base(text: str) -> str:
    return _grouped(text) if " " in text or "/" in text else text


def _raised(text: str) -> str:
    text = text.replace(" ", "")
    raised = superscript(text)
    return f"^{text}" if raised == text and text.isalpha() else raised


def _lowered(text: str) -> str:
    lowered = subscript(text.replace(" ", ""))
    return f"{lowered} " if lowered[-1:].isalpha() else lowered
