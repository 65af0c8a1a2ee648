import io

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from knowledge.layout import page_at
from knowledge.parsing import Unreadable, pdf


def drawn(*pages, **options):
    """Each page is a function that draws it."""
    output = io.BytesIO()
    canvas = Canvas(output, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def lines(*texts, x=72, y=700):
    def draw(canvas):
        for number, text in enumerate(texts):
            canvas.drawString(x, y - 14 * number, text)

    return draw


def picture(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (20, 20), 200)), 0, 0, 595, 842)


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


def test_a_scan_is_refused_and_scanned_pages_are_listed(read):
    with pytest.raises(Unreadable, match="scan"):
        read("a.pdf", drawn(picture))
    parsed = read("a.pdf", drawn(lines("Typed text."), picture, picture, lines("More."), picture))
    assert parsed.warnings == ["Pages that are pictures were not read: 2–3, 5."]


def test_the_page_limit(read, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    with pytest.raises(Unreadable, match="more than 1 pages"):
        read("a.pdf", drawn(lines("One"), lines("Two")))
