import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat.writers.markers import resolve_markers
from tests.support.passages import passage
from tests.support.reasoning import without_reasoning

TEXT = "You get 27 days of leave. Unused days expire in March. Parking is free."
SOURCES = [passage(TEXT[:54]), passage(TEXT[55:], start=55)]


@pytest.mark.parametrize(
    ("written", "shown", "quotes"),
    [
        ('They lapse [1: "days EXPIRE in"].', "They lapse [1].", ["Unused days expire in March."]),
        ("Leave is 27 days.[1]", "Leave is 27 days. [1]", ["You get 27 days of leave."]),
        ('Leave is 27 days [1: "made up"].', "Leave is 27 days [1].", ["You get 27 days of leave."]),
        ("Free [2]. Still free [Source 2].", "Free [1]. Still free [1].", ["Parking is free."] * 2),
        ("Both [1, 2].", "Both [1][2].", [TEXT[:54], "Parking is free."]),
        ("Both 【1†source】[2](http://example.com).", "Both [1][2].", [TEXT[:54], "Parking is free."]),
        ("[2] Parking is free.", "Parking is free. [1]", ["Parking is free."]),
        ("[2] Parking is free [2].", "Parking is free [1].", ["Parking is free."]),
        ("[2]:\n\nParking is free.", "Parking is free. [1]", ["Parking is free."]),
        ("Parking is free.\n\n[2]\n\nEnjoy.", "Parking is free. [1]\n\nEnjoy.", ["Parking is free."]),
        ("So:\n- [2] Parking is free\n- Enjoy", "So:\n- Parking is free [1]\n- Enjoy", ["Parking is free."]),
        ("```\n[1] 4711\n```", "```\n[1] 4711\n```", []),
        ('Parking is [2: "free."].', "Parking is free [1].", ["Parking is free."]),
        ('So parking is [2: "Parking is free"].', "So parking is free [1].", ["Parking is free."]),
        ('Free is what parking is [2: "is free"].', "Free is what parking is [1].", ["Parking is free."]),
        ("Nowhere [5, 7]. Nor [0].", "Nowhere. Nor.", []),
        ("Use `list[1]` in [2024].", "Use `list[1]` in \\[2024\\].", []),
        ("Forged [[9]1].", "Forged \\[1].", []),
    ],
)
def test_markers(written, shown, quotes):
    draft = resolve_markers(written, SOURCES)
    assert (draft.text, [TEXT[cite.start : cite.end] for cite in draft.citations]) == (shown, quotes)


def test_a_citation_knows_its_claim():
    draft = resolve_markers("Hello. Parking is free [2]. Days expire. [1]", SOURCES)
    claims = [draft.text[cite.claim_start : cite.claim_end] for cite in draft.citations]
    assert claims == ["Parking is free", "Days expire."]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            '<think>a [1]</think>You get 27 days [1: "get [27] days"]. Wrong [9]. Free [source 2].',
            "You get 27 days [1]. Wrong. Free [2].",
        ),
        ("[1] You get 27 days.\n\nFree.\n\n[2]\n\nEnjoy.", "You get 27 days. [1]\n\nFree. [2]\n\nEnjoy."),
    ],
)
def test_while_streaming_the_text_only_grows_and_shows_no_half_marker(written, shown):
    texts = [
        resolve_markers(without_reasoning(written[:length], False), SOURCES, False).text
        for length in range(len(written) + 1)
    ]
    assert texts[-1] == shown
    assert all(texts[-1].startswith(text) for text in texts)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(["[", "]", "1", "2", "9", ", ", ': "', '"', "days", " ", ".", "\n", "-"])))
def test_every_marker_left_in_the_text_is_a_citation(pieces):
    draft = resolve_markers("".join(pieces), SOURCES)
    markers = [int(number) for number in re.findall(r"(?<!\\)\[(\d+)\]", draft.text)]
    assert markers == [cite.number for cite in draft.citations]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<think>Hmm.</think>\nYes.", "Yes."),
        ("Hmm, the template opened this.</think>Yes.", "Yes."),
        ("Yes.<think>Never closed", "Yes."),
        ("Yes, if a <b.", "Yes, if a <b."),
    ],
)
def test_reasoning(written, shown):
    assert without_reasoning(written, True) == shown
