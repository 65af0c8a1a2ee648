import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat.text.markdown import escape, render

CITATIONS = {1: ("/citation/1", '"><script>alert(1)</script>')}


def tree(text, sources=()):
    return lxml.html.fragment_fromstring(render(text, CITATIONS, sources), create_parent="div")


def test_only_known_markers_outside_code_become_buttons():
    [button] = tree("**Yes** [1], not [2], `[1]` or \\[1\\].").iter("button")
    assert (button.get("data-citation"), button.get("data-url"), button.text) == ("1", "/citation/1", "1")
    assert button.get("aria-label") == f"Source 1: {CITATIONS[1][1]}"


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><img src=x onerror=alert(1)>",
        '<button data-citation="1" data-url="/sign-out">1</button>',
        "![leak](https://example.com/?secret)",
        "[click](javascript:alert(1)) [leak](https://example.com/form?secret) <https://example.com/x>",
        "[leak][a]\n\n[a]: https://example.com/?secret",
    ],
)
def test_nothing_active_gets_through(text):
    assert tree(text, ["See https://example.com/form."]).xpath("//script|//img|//button|//@href|//@src") == []


def test_a_link_that_a_source_holds_is_kept():
    shown = tree("[form](https://example.com/form)", ["See https://example.com/form."])
    assert shown.xpath("//@href") == ["https://example.com/form"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"*_`[]()<>#-+=~|\\!.a1 ", "&amp;", "[1]"]), min_size=1).map("".join))
def test_escaped_text_shows_exactly_as_written(text):
    shown = tree(escape(text.strip()))
    assert shown.text_content().strip() == text.strip()
    assert {element.tag for element in shown.iter()} <= {"div", "p"}
