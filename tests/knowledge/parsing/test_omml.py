import pytest
from lxml import etree

from knowledge.parsing.equations.omml import MATH, linear_text


def node(name, *content, **arguments):
    inner = "".join(part if part.startswith("<") else f"<r><t>{part}</t></r>" for part in content)
    return f"<{name}>{inner}{''.join(node(key, value) for key, value in arguments.items())}</{name}>"


def properties(name, **values):
    return node(f"{name}Pr", *(f'<{key} m:val="{value}"/>' for key, value in values.items()))


def read(xml):
    return linear_text(etree.fromstring(f'<x xmlns="{MATH[1:-1]}" xmlns:m="{MATH[1:-1]}">{xml}</x>')[0])


HALF = node("f", num="1", den="2")
MATRIX = node("m", node("mr", node("e", "1"), node("e", "0")), node("mr", node("e", "0"), node("e", "1")))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["x=", node("f", num="a+b", den="2c")], "x=(a+b)/(2c)"),
        ([node("f", num=HALF, den="3")], "(1/2)/3"),
        ([node("f", num="(a)+(b)", den=node("d", e="c+d"))], "((a)+(b))/(c+d)"),
        ([node("f", num="salary", den="ab")], "salary/(ab)"),
        ([node("sSup", e=node("sSup", e="x", sup="2"), sup="3")], "(x²)³"),
        (["1", HALF], "1 1/2"),
        ([HALF, "m", node("sSup", e="v", sup="2")], "(1/2)mv²"),
        ([node("sSup", e="e", sup="rt")], "e^(rt)"),
        ([node("sSup", e="x", sup="e"), "y"], "x^e y"),
        ([node("sSup", e=node("d", e="1+r"), sup="n-1")], "(1+r)^(n-1)"),
        ([node("sSubSup", e="x", sub="1", sup="2")], "x₁²"),
        ([node("sPre", sub="6", sup="14", e="C")], "₆¹⁴C"),
        ([node("rad", "<deg/>", e="b-4"), "+", node("rad", deg="3", e="8")], "√(b-4)+∛(8)"),
        ([node("rad", deg="n", e="x")], "(x)^(1/n)"),
        ([node("d", properties("d", begChr="[", sepChr=","), node("e", "0"), node("e", "1"))], "[0,1)"),
        ([node("nary", properties("nary", chr="∑"), sub="i=1", sup="n", e="i+1")], "∑_(i=1)^n (i+1)"),
        ([node("nary", sub="0", sup="1", e="x"), "dx"], "∫_0^1 x dx"),
        (["r", node("func", fName="sin", e="2x")], "r sin(2x)"),
        ([node("func", fName=node("limLow", e="lim", lim="n→∞"), e="a")], "lim_(n→∞)(a)"),
        ([MATRIX, "=", node("d", e=MATRIX)], "[1, 0; 0, 1]=(1, 0; 0, 1)"),
        ([node("acc", e="p"), node("bar", properties("bar", pos="top"), e="x")], "p\u0302x\u0305"),
        ([node("eqArr", node("e", "x&amp;=1"), node("e", "y&amp;=2"))], "x=1; y=2"),
        ([node("del", "5"), "2", node("phant", properties("phant", show="0"), e="0")], "2"),
    ],
)
def test_an_equation_keeps_its_meaning(parts, expected):
    assert read(node("oMath", *parts)) == expected


def test_each_equation_of_a_paragraph_has_a_line():
    assert read(node("oMathPara", node("oMath", "a=1"), node("oMath", "b=2"))) == "a=1\nb=2"
