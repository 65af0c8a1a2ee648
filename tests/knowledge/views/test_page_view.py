"""What lies under the highlight is read back from the picture by OCR."""

import base64
import io

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageOps

from knowledge.parsing import Context
from knowledge.parsing.tesseract import recognise
from knowledge.views.page_view import page_view_of
from ragsite.operations.demo.files import render_file
from tests.knowledge.parsing.pdf_makers import FIGURE, SENTENCE, annotated, page_of, text
from tests.support.clients import Visitor
from tests.support.documents import publish

QUOTE = "Bicycles go in the basement."
PDF = render_file("a.pdf", f"# Parking\n\nThe yard has 18 spaces. {QUOTE} Scooters stay outside.\n\nAsk at reception.")


def altered(change):
    document, output = pdfium.PdfDocument(PDF), io.BytesIO()
    change(document[0])
    document.save(output)
    return output.getvalue()


def scanned():
    output = io.BytesIO()
    pdfium.PdfDocument(PDF)[0].render(3).to_pil().save(output, "PDF", resolution=216)
    return output.getvalue()


@pytest.mark.parametrize(
    ("make", "turn"),
    [
        (lambda: PDF, 0),
        (lambda: altered(lambda page: page.set_rotation(90)), 90),
        (lambda: altered(lambda page: page.set_cropbox(30, 300, 580, 830)), 0),
        (scanned, 0),
    ],
    ids=["typed", "rotated", "cropped", "scanned"],
)
def test_the_highlight_covers_the_quote_and_no_more(database, make, turn):
    extraction = publish("parking.pdf", make()).live_extraction
    start = extraction.text.index(QUOTE)
    [page] = page_view_of(extraction, (start, start + len(QUOTE))).pages
    [mark] = page["marks"]
    picture = Image.open(io.BytesIO(base64.b64decode(page["image"]))).convert("L")
    under = picture.crop((mark["x"], mark["y"], mark["x"] + mark["width"], mark["y"] + mark["height"]))
    under = ImageOps.expand(ImageOps.scale(under.rotate(turn, expand=True), 2), 30, "white")
    words = " ".join(word.text for word in recognise(under, Context(["eng"])))
    assert ("cycles go in the basem" in words, len(words) <= len(QUOTE) + 4) == (True, True), words


def test_a_page_that_cannot_be_drawn_is_shown_as_text(site, people):
    document, eli = publish("parking.pdf", PDF), Visitor(site, people.eli)
    assert 'aria-label="Page 1 of 1"' in eli.get(f"/documents/{document.pk}?page=999").text
    original = document.versions.get().original
    original.storage.delete(original.name)
    page = eli.get(f"/documents/{document.pk}").text
    assert ("could not be drawn" in page, QUOTE in page) == (True, True)


def test_a_shape_that_pdfium_does_not_draw_still_covers_its_words(database):
    line = {"L": [FIGURE[0], 704, FIGURE[0] + FIGURE[2], 704], "C": [0, 0, 0], "BS": {"W": 14}}
    extraction = publish("pay.pdf", annotated(page_of(text(SENTENCE)), "Line", **line)).live_extraction
    [page] = page_view_of(extraction, (0, 0)).pages
    picture, scale = Image.open(io.BytesIO(base64.b64decode(page["image"]))).convert("L"), page["width"] / 595.3
    box = (FIGURE[0] + 2, 841.9 - 708, FIGURE[0] + FIGURE[2] - 2, 841.9 - 700)
    assert picture.crop([round(edge * scale) for edge in box]).getextrema()[1] < 40
