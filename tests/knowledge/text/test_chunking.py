import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.text.blocks import Block, Kind, TableCell
from knowledge.text.chunking import searchable_text, split
from knowledge.text.layout import lay_out
from knowledge.text.sentences import sentence_spans


def count_words(text):
    return len(text.split())


def texts(blocks, limit=60, **options):
    layout = lay_out(blocks)
    slices = split(layout, "Guide", count_words, limit, **options)
    return slices, [layout.text[piece.start : piece.end] for piece in slices]


def test_chunks_stop_at_headings_and_carry_their_path():
    slices, found = texts(
        [
            Block(Kind.HEADING, "Leave", 1),
            Block(Kind.HEADING, "Annual", 2),
            Block(Kind.PARAGRAPH, "You get 27 days."),
            Block(Kind.HEADING, "Sick", 2),
            Block(Kind.PARAGRAPH, "Tell your manager."),
        ]
    )
    assert found == ["You get 27 days.", "Tell your manager."]
    assert [piece.context for piece in slices] == ["Guide > Leave > Annual", "Guide > Leave > Sick"]


def test_a_long_paragraph_is_cut_between_sentences_with_overlap():
    sentences = [f"Sentence number {number} is here." for number in range(8)]
    _, found = texts([Block(Kind.PARAGRAPH, " ".join(sentences))], target=20, overlap=5)
    assert found == [" ".join(sentences[0:4]), " ".join(sentences[3:8])]


def test_a_paragraph_that_fits_the_next_chunk_is_kept_whole():
    first, second = "One two three. " * 4, "Four five six. " * 5
    _, found = texts([Block(Kind.PARAGRAPH, first), Block(Kind.PARAGRAPH, second)], target=20, overlap=0)
    assert found == [first.strip(), second.strip()]


def test_tables_split_between_rows_and_repeat_their_header():
    rows = [Block(Kind.ROW, cells=[TableCell(f"Part {number}."), TableCell("In stock")]) for number in range(12)]
    slices, found = texts([Block(Kind.HEADER_ROW, cells=[TableCell("Item"), TableCell("State")]), *rows], target=20)
    assert [piece.table_header for piece in slices] == ["", *["Item | State"] * (len(slices) - 1)]
    assert len(slices) > 2
    assert "\n".join(found).split("\n")[1:] == [f"Part {number}. | In stock" for number in range(12)]


def test_a_heading_with_nothing_under_it_is_still_searchable():
    _, found = texts([Block(Kind.HEADING, "Closed on Fridays", 2), Block(Kind.HEADING, "Open on Mondays", 2)])
    assert found == ["Closed on Fridays\n\nOpen on Mondays"]


words = st.lists(st.sampled_from(["a", "Word", "end.", "Why?", "x" * 90, "休暇。", "\n", "1."]), max_size=70)
prose = words.map(" ".join)
blocks = st.one_of(
    st.builds(Block, st.sampled_from([Kind.PARAGRAPH, Kind.ITEM, Kind.CODE]), prose),
    st.builds(Block, st.just(Kind.HEADING), prose, st.integers(1, 4)),
    st.builds(
        Block,
        st.sampled_from([Kind.ROW, Kind.HEADER_ROW]),
        cells=st.lists(prose.map(TableCell), min_size=1, max_size=3),
    ),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(blocks, max_size=10), prose, st.integers(24, 200))
def test_nothing_is_lost_and_every_chunk_fits(blocks, title, limit):
    def count(text):
        return (len(text) + 2) // 3

    layout = lay_out(blocks)
    slices = split(layout, title, count, limit)
    covered = {offset for piece in slices for offset in range(piece.start, piece.end)}
    paths = {heading for piece in slices for heading in piece.headings}
    for piece in slices:
        text = layout.text[piece.start : piece.end]
        assert text.strip()
        assert count(searchable_text(piece.context, piece.table_header, text)) <= limit
    for span in layout.spans:
        if not (span.kind == Kind.HEADING and layout.text[span.start : span.end] in paths):
            assert all(at in covered or layout.text[at].isspace() for at in range(span.start, span.end))


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ask Dr. Lee, e.g. by phone.", "It costs 2.50 euros."],
        ["1. Open the U.S. Bank portal.", "Is it “done?”", "Yes!"],
        ["See Fig. 3 for approx. 20 cases."],
        ["休暇は二十日です。", "申請してください。"],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_properties_are_a_passage_of_their_own_under_the_title():
    section = [Block(Kind.HEADING, "Sick", 2), Block(Kind.PARAGRAPH, "Tell your manager.")]
    slices, found = texts([*section, Block(Kind.PROPERTIES, "Owner: Mira Osei")])
    assert found == ["Tell your manager.", "Owner: Mira Osei"]
    assert [(piece.context, piece.headings) for piece in slices] == [("Guide > Sick", ("Sick",)), ("Guide", ())]


def test_text_that_the_tokenizer_does_not_know_is_still_cut_into_passages():
    _, found = texts([Block(Kind.PARAGRAPH, "พนักงาน" * 20)] * 10, target=30, overlap=0)
    assert [text.count("\n\n") + 1 for text in found] == [2] * 5


def test_a_tables_later_passages_keep_its_unit():
    header = Block(Kind.HEADER_ROW, cells=[TableCell("Item"), TableCell("2026")])
    rows = [Block(Kind.ROW, cells=[TableCell(f"Line {number}"), TableCell("1,412")]) for number in range(12)]
    slices, _ = texts([Block(Kind.PARAGRAPH, "(in thousands)"), header, *rows], target=20)
    assert slices[-1].table_header == "(in thousands) Item | 2026"
