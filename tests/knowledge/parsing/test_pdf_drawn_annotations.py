import pytest

from tests.knowledge.parsing.pdf_makers import FIGURE, SENTENCE, annotated, page_of, text

LEFT, BOTTOM, RIGHT, TOP = FIGURE[0], FIGURE[1], FIGURE[0] + FIGURE[2], FIGURE[1] + FIGURE[3]
CORNERS = [LEFT, BOTTOM, RIGHT, BOTTOM, RIGHT, TOP, LEFT, TOP]
ENDS = [LEFT + 1, 704, RIGHT - 1, 704]
BLACK = [0, 0, 0]


@pytest.mark.parametrize(
    ("subtype", "entries"),
    [
        ("Polygon", {"Vertices": CORNERS, "IC": BLACK}),
        ("Line", {"L": ENDS, "C": BLACK, "BS": {"W": 14}}),
        ("Line", {"L": ENDS, "C": BLACK, "Border": [0, 0, 14], "area": (LEFT, 704, RIGHT - LEFT, 0)}),
        ("PolyLine", {"Vertices": ENDS, "C": BLACK, "BS": {"W": 14}}),
    ],
)
def test_a_black_shape_without_an_appearance_covers_words(read, subtype, entries):
    parsed = read("a.pdf", annotated(page_of(text(SENTENCE)), subtype, **entries))
    assert parsed.layout.text == "The salary is [redacted] a year."
    assert parsed.covered == ["text that is blacked out on page 1"]


@pytest.mark.parametrize(
    ("subtype", "entries"),
    [
        ("Polygon", {"Vertices": CORNERS, "C": BLACK}),
        ("Polygon", {"Vertices": CORNERS, "IC": [1, 1, 0], "CA": 0.3}),
        ("Polygon", {"Vertices": CORNERS, "IC": BLACK, "F": 2}),
        ("Polygon", {"IC": BLACK}),
        ("Polygon", {"Vertices": CORNERS, "IC": []}),
        ("Line", {"L": [LEFT, 698, RIGHT, 698], "C": BLACK}),
    ],
)
def test_an_outline_a_tint_or_a_hidden_shape_covers_nothing(read, subtype, entries):
    parsed = read("a.pdf", annotated(page_of(text(SENTENCE)), subtype, **entries))
    assert (parsed.layout.text, parsed.covered) == (SENTENCE, [])
