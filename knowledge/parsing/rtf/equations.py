"""Reads RTF's equations, which are Office Math with a control word for each element."""

from lxml import etree

from knowledge.parsing.equations.omml import MATH, linear_text
from knowledge.parsing.rtf.groups import Group, Word

_ELEMENTS = {
    *("oMath", "oMathPara", "acc", "bar", "box", "borderBox", "d", "eqArr", "f", "func", "groupChr", "limLow"),
    *("limUpp", "m", "mr", "nary", "phant", "rad", "sPre", "sSub", "sSubSup", "sSup"),
    *("e", "num", "den", "fName", "lim", "deg", "sub", "sup"),
}


def equation_text(equation: Group) -> str:
    root = etree.Element(f"{MATH}oMath")
    pending = [(item, root) for item in reversed(equation.items)]
    while pending:
        item, parent = pending.pop()
        if isinstance(item, str):
            etree.SubElement(parent, f"{MATH}t").text = _printable(item)
        elif isinstance(item, Group) and item.name != "mmathPict" and not item.words.get("deleted"):
            name = _name(item)
            if name.endswith("Pr"):
                properties = etree.SubElement(parent, MATH + name)
                for each in filter(_name, item.groups):
                    etree.SubElement(properties, MATH + _name(each)).set(f"{MATH}val", _printable(each.text).strip())
            elif name in _ELEMENTS or not item.is_optional:
                holder = etree.SubElement(parent, MATH + name) if name in _ELEMENTS else parent
                pending += [(inner, holder) for inner in reversed(item.items)]
    return linear_text(root)


def _name(group: Group) -> str:
    return next((item.name[1:] for item in group.items if isinstance(item, Word) and item.name[0] == "m"), "")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
