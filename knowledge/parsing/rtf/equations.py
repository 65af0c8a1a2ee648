"""Reads RTF's equations, which are Office Math with a control word for each element."""

from collections.abc import Callable

from lxml import etree

from knowledge.parsing.elements import MAX_DEPTH, too_deep
from knowledge.parsing.equations.omml import MATH, linear_text
from knowledge.parsing.rtf.formatting import State
from knowledge.parsing.rtf.groups import Group, Word

_ELEMENTS = {
    *("oMath", "oMathPara", "acc", "bar", "box", "borderBox", "d", "eqArr", "f", "func", "groupChr", "limLow"),
    *("limUpp", "m", "mr", "nary", "phant", "rad", "sPre", "sSub", "sSubSup", "sSup"),
    *("e", "num", "den", "fName", "lim", "deg", "sub", "sup"),
}


def equation_text(equation: Group, state: State, shown: Callable[[str, State], str]) -> str:
    """Return the equation as linear text. `shown` gives what is seen of text in a formatting."""
    root = etree.Element(f"{MATH}oMath")
    stack = [(iter(equation.items), root, state.copy())]
    while stack:
        if len(stack) > MAX_DEPTH:
            raise too_deep()
        items, parent, state = stack[-1]
        item = next(items, None)
        if item is None:
            stack.pop()
        elif isinstance(item, Word):
            state.apply(item)
        elif isinstance(item, str) and not state.is_deleted:
            etree.SubElement(parent, f"{MATH}t").text = _printable(shown(item, state))
        elif isinstance(item, Group) and item.name != "mmathPict" and not item.words.get("deleted"):
            name = _name(item)
            if name.endswith("Pr"):
                properties = etree.SubElement(parent, MATH + name)
                for each in filter(_name, item.groups):
                    etree.SubElement(properties, MATH + _name(each)).set(f"{MATH}val", _printable(each.text).strip())
            elif name in _ELEMENTS or not item.is_optional:
                holder = etree.SubElement(parent, MATH + name) if name in _ELEMENTS else parent
                stack.append((iter(item.items), holder, state.copy()))
    return linear_text(root)


def _name(group: Group) -> str:
    return next((item.name[1:] for item in group.items if isinstance(item, Word) and item.name[0] == "m"), "")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
