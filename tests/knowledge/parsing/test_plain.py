import pytest

from tests.knowledge.parsing.structure import blocks_of, marks_of

MANUAL = """Site rules

2. Access

2.4 Visitors
Sign them in.

WARNING: Do not leave them alone.

1. Open the gate:

       gatectl open --all

         --force
   - [x] Check the light
     twice
2. Close it.

```sh
# not a heading

- not an item
```
"""


def test_typed_structure(read):
    assert blocks_of(read("rules.txt", MANUAL)) == [
        ("heading", 0, "", "Site rules"),
        ("heading", 1, "", "2. Access"),
        ("heading", 2, "", "2.4 Visitors"),
        ("paragraph", 0, "", "Sign them in."),
        ("warning", 0, "", "WARNING: Do not leave them alone."),
        ("item", 0, "1", "1. Open the gate:"),
        ("code", 1, "", "gatectl open --all\n\n  --force"),
        ("item", 1, "", "- ☒ Check the light twice"),
        ("item", 0, "2", "2. Close it."),
        ("code", 0, "sh", "# not a heading\n\n- not an item"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "    Ask your manager(s)\n    before you go.",
        "2.4 GHz is faster",
        "2.4 Visitors must sign in.",
        "2.50 Coffee\n3.00 Tea",
        "```\nnever closed",
    ],
)
def test_what_only_resembles_structure_is_a_paragraph(read, text):
    assert [kind for kind, *_ in blocks_of(read("a.txt", f"Read this.\n\n{text}"))] == ["paragraph"] * 2


def test_addresses_are_links(read):
    parsed = read("a.txt", "See (https://example.com/a_(b)), or hr@example.com. Not git@example.com:a/b or a@b.")
    assert marks_of(parsed) == [
        ("link", "https://example.com/a_(b)", "https://example.com/a_(b)"),
        ("link", "hr@example.com", "mailto:hr@example.com"),
    ]
