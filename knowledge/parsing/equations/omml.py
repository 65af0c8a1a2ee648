"""Writes Office Math (OMML), as found in Word, PowerPoint and RTF, as linear text."""

import re
from typing import Any

from knowledge.parsing.elements import name_of
from knowledge.parsing.equations.notation import accented, as_base, bracketed, fraction, grouped, raised, root
from knowledge.parsing.inline import subscript

MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_OVERLINE, _UNDERLINE, _HAT = "\u0305", "\u0332", "\u0302"
_OFF = ("0", "false", "off")


def linear_text(element: Any) -> str:
    """Return an lxml `m:oMath` or `m:oMathPara` as text. Each equation of a paragraph has its own line."""
    written: dict[Any, str] = {}
    for node in reversed(list(element.iter("{*}*"))):  # Children come before their parent.
        written[node] = _write(node, [(name_of(child), written.pop(child)) for child in node.iterchildren("{*}*")])
    return "\n".join(" ".join(line.split()) for line in written[element].split("\n"))


def _write(node: Any, children: list[tuple[str, str]]) -> str:
    parts = {name: text.strip() for name, text in children}
    arguments = [text.strip() for name, text in children if name == "e"]
    base, lower, upper = parts.get("e", ""), parts.get("sub", ""), parts.get("sup", "")
    match name_of(node):
        case "t":
            return node.text or ""
        case "br" | "tab":
            return " "
        case "del" | "moveFrom":
            return ""
        case "phant" if _property(node, "show", "on") in _OFF:
            return ""
        case "oMathPara":
            return "\n".join(text for name, text in children if name == "oMath" or text.strip())
        case "f" if _property(node, "type") == "noBar":
            return f"{parts.get('num', '')}; {parts.get('den', '')}"
        case "f":
            return fraction(parts.get("num", ""), parts.get("den", ""))
        case "sSup" | "sSub" | "sSubSup":
            return as_base(base) + subscript(lower) + raised(upper)
        case "sPre":
            return f" {subscript(lower)}{raised(upper)}{as_base(base)}"
        case "rad":
            return root(base, parts.get("deg", ""))
        case "d":
            inside = _property(node, "sepChr", "|").join(arguments)
            return _property(node, "begChr", "(") + inside + _property(node, "endChr", ")")
        case "nary":
            limits = "".join(sign + grouped(limit) for sign, limit in (("_", lower), ("^", upper)) if limit)
            return f" {_property(node, 'chr', '∫')}{limits} {grouped(base)} "
        case "func":
            return f" {parts.get('fName', '')}{bracketed(base)}"
        case "limLow" | "limUpp" if parts.get("lim"):
            return f"{as_base(base)}{'_' if name_of(node) == 'limLow' else '^'}({parts['lim']})"
        case "acc":
            return accented(base, _property(node, "chr", _HAT))
        case "bar":
            return accented(base, _OVERLINE if _property(node, "pos") == "top" else _UNDERLINE)
        case "m":
            rows = "; ".join(text for name, text in children if name == "mr")
            return rows if _fills_brackets(node) else f"[{rows}]"
        case "mr":
            return ", ".join(arguments)
        case "eqArr":
            return "; ".join(argument.replace("&", "") for argument in arguments)  # "&" marks where rows align.
    return _in_sequence([(name, text) for name, text in children if text])


def _in_sequence(parts: list[tuple[str, str]]) -> str:
    """Join parts so that none runs into its neighbour: 1 and 1/2 are not 11/2, nor x^a and b x^ab."""
    pieces = []
    for index, (name, text) in enumerate(parts):
        before = parts[index - 1][1].rstrip()[-1:] if index else ""
        after = parts[index + 1][1].lstrip()[:1] if index + 1 < len(parts) else ""
        is_followed = after.isalnum() or after in ("(", "[", "√")
        if name == "f" and before.isdecimal() and re.fullmatch(r"\d+/\d+", text) and not is_followed:
            text = f" {text}"
        elif name == "f" and (before.isalnum() or before in (")", "]", "/", "÷") or is_followed):
            text = f"({text})"
        elif name in ("sSup", "sSub", "sSubSup") and is_followed and re.search(r"[_^]\w\Z", text):
            text += " "
        pieces.append(text)
    return "".join(pieces)


def _fills_brackets(node: Any) -> bool:
    argument = node.getparent()
    return argument is not None and argument.getparent() is not None and argument.getparent().tag == f"{MATH}d"


def _property(node: Any, name: str, default: str = "") -> str:
    found = node.find(f"{node.tag}Pr/{MATH}{name}")
    return default if found is None else str(found.get(f"{MATH}val", ""))
