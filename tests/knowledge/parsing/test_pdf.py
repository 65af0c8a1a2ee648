import pytest

from knowledge.parsing import Unreadable, reading
from knowledge.text.layout import page_at
from tests.support.files import drawn, lines

LEFT = [
    "Staff who travel for work can",
    "claim the cost of a train",
    "ticket and of one night in a",
    "hotel near to the client if",
]


RIGHT = [
    "the trip takes more than four",
    "hours each way and if their",
    "manager has agreed to it in",
    "writing before they set off.",
]


def test_a_sentence_runs_across_pages_past_headers_and_page_numbers(read):
    def page(number, text):
        def draw(canvas):
            lines("Larkspur confidential", y=810)(canvas)
            lines(text)(canvas)
            lines(f"Page {number} of 2", y=30)(canvas)

        return draw

    layout = read("a.pdf", drawn(page(1, "Claims are due within"), page(2, "thirty days of the trip."))).layout
    assert layout.text == "Claims are due within thirty days of the trip."
    assert [page_at(layout.page_starts, layout.text.index(word)) for word in ("Claims", "thirty")] == [1, 2]
    assert [(layout.text[box.start : box.end], box.page, round(box.left)) for box in layout.boxes] == [
        ("Claims are due within", 1, 72),
        ("thirty days of the trip.", 2, 72),
    ]


def test_hyphens_at_line_ends(read):
    page = lines("Those who work full-time get a reim-", "bursement, and so do other full-", "time staff.")
    assert read("a.pdf", drawn(page)).layout.text == (
        "Those who work full-time get a reimbursement, and so do other full-time staff."
    )


def test_text_that_is_set_sideways(read):
    def sideways(canvas):
        canvas.rotate(90)
        lines("The first line of this page runs", "on into the second.", y=-100)(canvas)

    assert read("a.pdf", drawn(sideways)).layout.text == "The first line of this page runs on into the second."


def test_a_password_is_named_as_the_cause(read):
    with pytest.raises(Unreadable, match="password"):
        read("a.pdf", drawn(lines("Secret"), encrypt="sesame"))


def test_the_page_limit(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PAGES", 1)
    with pytest.raises(Unreadable, match="more than 1 pages"):
        read("a.pdf", drawn(lines("One"), lines("Two")))


@pytest.mark.parametrize("order", ["left first", "right first", "line by line"])
def test_columns_are_read_in_order_however_they_are_drawn(read, order):
    pieces = [(x, 700 - 14 * row, text) for x, side in ((72, LEFT), (320, RIGHT)) for row, text in enumerate(side)]
    keys = {"left first": lambda p: p[0], "right first": lambda p: -p[0], "line by line": lambda p: -p[1]}

    def page(canvas):
        for piece in sorted(pieces, key=keys[order]):
            canvas.drawString(*piece)
        canvas.setFontSize(20)
        canvas.drawString(72, 735, "Travel")

    assert read("a.pdf", drawn(page)).layout.text == "Travel\n\n" + " ".join(LEFT + RIGHT)


def test_a_frame_around_prose_is_no_table(read):
    def page(canvas):
        canvas.grid([50, 300, 550], [600, 660, 740])
        lines(*LEFT)(canvas)

    assert read("a.pdf", drawn(page)).layout.text == " ".join(LEFT)


def test_form_values_stand_beside_their_labels(read):
    def page(canvas):
        lines("Name:")(canvas)
        lines("Needs a visa", x=95, y=650)(canvas)
        lines("Office:", y=600)(canvas)
        canvas.acroForm.textfield(name="name", value="Zoë Roy", x=120, y=695, height=18)
        canvas.acroForm.checkbox(name="visa", checked=True, x=72, y=647, size=14)
        canvas.acroForm.choice(name="office", value="Graz", options=["Lyon", "Graz"], x=120, y=595, height=18)

    assert read("a.pdf", drawn(page)).layout.text == "Name: Zoë Roy\n\n☒ Needs a visa\n\nOffice: Graz"
