import pytest

from knowledge.parsing import Context, pdf
from tests.knowledge.parsing.pdf_makers import box, page_of, text
from tests.support.files import drawn, lines

BODY = ["Claims for travel are due within thirty days of the end of a trip, and", "are paid with the next salary."]
PROSE = lines(*BODY, y=420)


@pytest.fixture
def reading(tmp_path):
    def reading(content):
        (tmp_path / "a.pdf").write_bytes(content)
        result = pdf.read(tmp_path / "a.pdf", Context())
        return [block.plain_text for block in result.blocks], result.properties

    return reading


@pytest.mark.parametrize(
    "marks",
    [
        [text("DRAFT", 150, 300, 90, colour="#dddddd", angle=45)],
        [text("DRAFT", 150, 500, 60, colour="red", angle=-30)],
        [text("DRAFT", 150, 400, 90, alpha=0.2)],
        [text("DRAFT", 150, 480, 90, colour="#cccccc")],
        [text("DRAFT", x, y, 14, colour="#cccccc", angle=30) for x in (80, 280) for y in (200, 410, 600)],
        [text("DRAFT", 25, 300, 8, angle=90)],
    ],
)
@pytest.mark.parametrize("is_on_top", [False, True])
def test_a_watermark_is_a_property_and_no_part_of_the_text(reading, marks, is_on_top):
    steps = [PROSE, *marks] if is_on_top else [*marks, PROSE]
    assert reading(page_of(*steps)) == ([" ".join(BODY)], {"watermark": "DRAFT"})


@pytest.mark.parametrize(
    "title",
    [
        [text("Annual leave", 72, 700, 48, colour="#bbbbbb")],
        [box((0, 450, 595, 100), "navy"), text("Annual leave", 150, 480, 48, colour="white")],
        [text("Annual leave", 200, 600, 10, angle=45)],
        [text("Annual leave", 200, 600, 10, angle=90)],
    ],
)
def test_a_pale_title_or_a_turned_label_is_no_watermark(reading, title):
    assert reading(page_of(*title, PROSE)) == (["Annual leave", " ".join(BODY)], {})


def test_a_print_shops_footer_is_left_out(reading):
    def page(number, body):
        def draw(canvas):
            lines(body)(canvas)
            canvas.setFontSize(6)
            for column, cell in enumerate(
                [f"Plate {number * 7}:{number}1", "Jacket 250", f"Frame {number}", "Form 47"]
            ):
                canvas.drawString(30 + 90 * column, 20, cell)

        return draw

    assert reading(drawn(page(1, "One."), page(2, "Two."))) == (["One.", "Two."], {})


@pytest.mark.parametrize(("size", "notes"), [(9, ["Form HR-12"]), (5, [])])
def test_sideways_text_in_the_margin_is_read_unless_it_is_a_print_shops(reading, size, notes):
    assert reading(page_of(text("Form HR-12", 30, 690, size, angle=90), PROSE)) == ([" ".join(BODY), *notes], {})


def test_sideways_text_on_each_page_is_read_once_and_splits_no_sentence(reading):
    def page(body):
        def draw(canvas):
            lines(body)(canvas)
            text("Form HR-12", 30, 300, angle=90)(canvas)

        return draw

    pdf = drawn(page("Claims close on the last day"), page("of November."))
    assert reading(pdf) == (["Claims close on the last day of November.", "Form HR-12"], {})
