import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat.text.markdown import (
    as_plain_text,
    as_text_to_paste,
    escape,
    escape_outside_code,
    fenced,
    with_urls,
    without_markers,
)

STEPS = """#### Restore \\#2

1. Set `a[1] \\* **b**` in [the \\*form\\*](<my form.md>), or see [pay](pay.md). [1]
   ````sh
   # Drop argv[1] **now** \\$x
   \t```
   ````
   [1][2]

> **Warning** Not on \\[1\\] server\\_a. [2]"""
CODE = "# Drop argv[1] **now** \\$x\n\t```"
LINKS = {1: {"my form.md": "https://site.example/documents/1", "pay.md": ""}}
examples = settings(derandomize=True, max_examples=200, deadline=None, database=None)
PIECES = st.sampled_from([*"*_`[]()<>#-+=~|\\!.a1", "&amp;", "[1]", "a ", "```", "**", "# "])


def test_only_markers_outside_code_are_removed():
    assert without_markers(STEPS) == STEPS.replace(". [1]", ".").replace("\n   [1][2]", "").replace(" [2]", "")
    assert without_markers("| a `[1]` | b [1] |\n| --- | --- |\n| [2](x.md) | d [1][2] |").count("[") == 2


def test_plain_text_has_exact_code_and_no_escapes():
    assert as_plain_text(STEPS) == (
        f"Restore #2\n\n1. Set a[1] \\* **b** in the *form*, or see pay.\n{CODE}\n\n> Warning Not on [1] server_a."
    )


def test_a_part_of_code_is_still_code():
    assert as_plain_text(STEPS, STEPS.index("# Drop"), STEPS.index("\\$x")) == CODE


def test_text_to_paste_has_its_markers_links_and_unindented_code():
    assert as_text_to_paste(STEPS, LINKS) == (
        "Restore #2\n\n1. Set a[1] \\* **b** in the *form* (https://site.example/documents/1), or see pay. [1]\n"
        f"````sh\n{CODE}\n````\n   [1][2]\n\n> Warning Not on [1] server_a. [2]"
    )


def test_exported_links_lead_somewhere_or_are_text():
    expected = STEPS.replace("<my form.md>", LINKS[1]["my form.md"]).replace("[pay](pay.md)", "pay")
    assert with_urls(STEPS, LINKS) == expected


@pytest.mark.parametrize(
    ("typed", "markdown"),
    [
        (
            "Use *this* [1]:\n```sh\n  ls *[1]\n```\nDone_",
            "Use \\*this\\* \\[1\\]:\n\n```sh\n  ls *[1]\n```\n\nDone\\_",
        ),
        ("Run:\n\n    ls *", "Run:\n\n```\nls *\n```"),
        ("```\nls *", "```\nls *\n```"),
    ],
)
def test_typed_text_stays_text_and_its_code_stays_code(typed, markdown):
    assert escape_outside_code(typed) == markdown


@examples
@given(st.lists(PIECES, min_size=1).map("".join))
def test_plain_text_undoes_escaping(text):
    assert as_plain_text(f"{escape(text)} [1]") == text


@examples
@given(st.lists(PIECES | st.sampled_from(["\n", "\t", "    "])).map("".join), st.sampled_from(["", "   ", "> "]))
def test_any_code_survives(code, indent):
    code = f"x{code}"
    text = "1. Run:\n" + "\n".join(indent + line for line in f"{fenced(code)}\n[1]".split("\n"))
    assert as_plain_text(text) == f"1. Run:\n{code}"
    assert without_markers(text) == text.removesuffix(f"\n{indent}[1]")
