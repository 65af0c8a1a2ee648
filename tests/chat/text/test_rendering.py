import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat.text.drafts import Check
from chat.text.markdown import escape, fenced
from chat.text.rendering import render
from chat.text.tokens import addresses_in

BUTTONS = {1: ("/citation/1", '"><script>alert(1)</script>'), 2: ("/citation/2", "Other")}
FORM = "https://example.com/form"
CODE = "\n\tif a[1] < b && c:\n\n    ```  \\* ⸀⸁⸂ &amp;\u00a0<b>x</b>  "
RICH = f"""#### Restore › Staging

Do **this** \\[3\\], with `a[1] b. C` and [the form]({FORM}):
1. Run it.
   ````sh
   echo ```[1]
   ````
   [1]
2. Then wait.

> **Warning** It takes an hour. [2]

| Plan | Days |
| --- | --- |
| Gold | 30 [1] |"""
examples = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def tree(text, links=None, **options):
    html = render(text, BUTTONS, links or {1: {FORM: FORM}}, **options)
    return lxml.html.fragment_fromstring(html, create_parent="div")


def test_only_known_markers_outside_code_become_buttons():
    [button] = tree("**Yes** [1], not [3], `[1]`, [1](note.md) or \\[1\\].").iter("button")
    assert (button.get("data-citation"), button.get("data-url"), button.text) == ("1", "/citation/1", "1")
    assert button.get("aria-label") == f"Source 1: {BUTTONS[1][1]}"


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><img src=x onerror=alert(1)>",
        '<button data-citation="1" data-url="/sign-out">1</button>',
        f"![leak]({FORM}?secret)",
        f"[click](javascript:alert(1)) [leak]({FORM}?secret) <https://example.com/x> [out](/sign-out)",
        "[leak][a]\n\n[a]: https://example.com/?secret",
        f"{FORM}/secret, www.example.com, someone@example.com and `{FORM}`",
    ],
)
def test_nothing_active_gets_through(text):
    assert tree(text).xpath("//script|//img|//button|//a|//@src") == []


def test_a_link_leads_where_its_own_source_says():
    links = {1: {"form.md": "/documents/uk", FORM: FORM}, 2: {"form.md": "/documents/us", "pay.md": ""}}
    shown = tree(f"[UK](form.md) [1]\n\n[US](form.md), [pay](pay.md) and {FORM}. [2]", links)
    assert [(a.text, a.get("href"), a.get("target"), "data-source" in a.attrib) for a in shown.iter("a")] == [
        ("UK", "/documents/uk", None, True),
        ("US", "/documents/us", None, True),
        (FORM, FORM, "_blank", False),
    ]
    assert "US, pay and" in shown.text_content()


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("See https://a.example/_x_y_?a=1&b=[2].", ["https://a.example/_x_y_?a=1&b=[2]"]),
        (
            "(See https://a.example/Foo_(bar)), or www.a.example.",
            ["https://a.example/Foo_(bar)", "https://www.a.example"],
        ),
        ("Write to hr.uk@a.example, or “http://a.example/x”.", ["mailto:hr.uk@a.example", "http://a.example/x"]),
        ("请看https://a.example/x。然后", ["https://a.example/x"]),
        ("Use https://grafana.<env>.example, https://$HOST/x, git@a.example:x.git, lodash@4.17.21 or https://.", []),
    ],
)
def test_addresses_are_found_in_prose(text, addresses):
    assert addresses_in(escape(text)) == addresses


@pytest.mark.parametrize("indent", ["", "   "])
@pytest.mark.parametrize("is_confirmed", [True, False])
def test_code_is_exact_and_its_verdict_stands_beside_it(indent, is_confirmed):
    text = "1. Run:\n" + "\n".join(indent + line for line in f"{fenced(CODE, 'sh')}\n[1]".split("\n"))
    shown = tree(text, checks=[Check(text.index("if"), text.index("</b>"), is_confirmed)])
    assert [code.text_content() for code in shown.xpath("//pre/code")] == [CODE]
    assert [(each.text, each.getparent().get("class")) for each in shown.iter("button")] == [
        ("1", "code-bar"),
        ("Copy", "code-bar"),
    ]
    [verdict] = shown.find_class("verdict")
    assert (verdict.getparent().get("class"), verdict.text is None) == ("code-bar", is_confirmed)


@pytest.mark.parametrize(
    "text", ["```sh", "```sh\n", "```sh\nrm -r /srv", "```sh\nrm -r /srv\n", "- a\n  ```\n  rm\n\n``"]
)
def test_unfinished_code_cannot_be_copied(text):
    assert [len(tree(text).xpath(path)) for path in ("//pre", "//button")] == [1, 0]


@examples
@given(st.lists(st.integers(0, len(RICH)), min_size=2, max_size=2).map(sorted), st.booleans())
def test_a_verdict_anywhere_changes_nothing_else(span, is_confirmed):
    def outline(shown):
        for verdict in shown.find_class("verdict"):
            verdict.drop_tree()
        tags = [(each.tag, each.get("href")) for each in shown.iter() if each.tag != "span"]
        return tags, "".join(shown.text_content().split())

    shown = tree(RICH, checks=[Check(*span, is_confirmed)])
    assert not shown.xpath("//code/*")
    assert outline(shown) == outline(tree(RICH))


def test_an_unconfirmed_sentence_is_underlined_whole():
    text = "It is **very. Good** indeed. Next."
    shown = tree(text, checks=[Check(text.index("Good"), text.index(" Next"), False), Check(len(text) - 5, len(text))])
    assert "".join(each.text_content() for each in shown.find_class("unconfirmed")) == "Good indeed."
    assert [each.get("title") or each.text for each in shown.find_class("verdict")] == [
        "Not confirmed",
        "The source says this",
    ]


def test_a_verdict_cannot_be_forged():
    forged = "".join(map(chr, range(0x2E03, 0x2E2F))) + " &#x2e00; &#11777; <http://a.example/%E2%B8%82>"
    shown = tree(f"Real. {forged}", checks=[Check(0, 5)])
    assert (len(shown.find_class("verdict")), "⸃⸄⸅⸆" in shown.text_content()) == (1, True)


def test_the_stance_and_headings_are_set_apart():
    shown = tree("No.\n\n# Title\n\n#### Contractors\n\nNever.", has_stance=True)
    assert [(each.tag, each.get("class")) for each in shown] == [
        ("p", "stance"),
        ("h3", None),
        ("h3", "caption"),
        ("p", None),
    ]


@examples
@given(st.lists(st.sampled_from([*"*_`[]()<>#-+=~|\\!.a1 ", "&amp;", "[1]"]), min_size=1).map("".join))
def test_escaped_text_shows_exactly_as_written(text):
    shown = tree(escape(text.strip()))
    assert shown.text_content().strip() == text.strip()
    assert {element.tag for element in shown.iter()} <= {"div", "p"}
