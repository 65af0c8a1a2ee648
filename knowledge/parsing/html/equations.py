"""Replaces the equations of a page, in MathML, TeX, KaTeX or MathJax, with linear text."""

import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert

from knowledge.parsing.equations.mathml import linear_text, local_name
from knowledge.parsing.html.tree import classes, empty, parse, text_of

MAX_TEX_LENGTH = 5000
_DELIMITED = re.compile(r"\\[(\[](.*)\\[)\]]", re.S)
# These hold an equation twice: drawn for the eye, and as MathML for screen readers.
_RENDERED = {"katex", "MathJax", "MathJax_CHTML", "MathJax_SVG", "mwe-math-element"}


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
        if local_name(element) == "math":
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


def _is_tex_script(element: Element) -> bool:
    return element.tag == "script" and element.get("type", "").startswith("math/tex")
