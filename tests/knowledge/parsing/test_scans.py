"""OCR, with the real Tesseract."""

import numpy
import pytest
from PIL import Image
from scipy import ndimage

from knowledge.parsing import Unreadable
from knowledge.parsing.ocr.preprocessing import _dilation
from knowledge.text.layout import page_at
from ragsite.errors import SetupError
from tests.support.files import drawn, lines, photographed, picture, saved, scan

CLAUSE = "The supplier delivers within thirty days of the order."


def test_each_page_of_a_mixed_pdf_is_read_in_its_own_way(read):
    def stamped(canvas):
        picture(scan("Late delivery costs two percent a week."))(canvas)
        lines("Received 4 March", y=780)(canvas)

    parsed = read("a.pdf", drawn(lines("Typed terms."), picture(scan(CLAUSE)), picture(scan()), stamped))
    layout = parsed.layout
    assert layout.text.split("\n\n") == [
        "Typed terms.",
        CLAUSE,
        "Received 4 March",
        "Late delivery costs two percent a week.",
    ]
    assert [page_at(layout.page_starts, layout.text.index(word)) for word in ("supplier", "Late")] == [2, 4]
    assert (layout.boxes[1].left, layout.boxes[1].bottom) == pytest.approx((72, 698), abs=4)
    assert parsed.warnings == ["No text was recognised in the picture on page 3."]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_that_was_scanned_the_wrong_way_up(read, degrees):
    image = scan(CLAUSE).crop((0, 200, 1200, 900)).rotate(degrees, expand=True)
    layout = read("a.pdf", saved(image, "PDF", resolution=200)).layout
    assert layout.text == CLAUSE
    _, _, _, left, bottom, right, top = layout.boxes[0]
    ink = image.point(lambda value: value < 128).getbbox()
    height = image.height * 72 / 200
    assert (left, height - top, right, height - bottom) == pytest.approx([edge * 72 / 200 for edge in ink], abs=4)


def test_a_scanned_table_with_a_dark_header(read):
    rows = [["Office", "Desks", "Rooms"], ["Lyon", "12", "4"], ["Leeds", "30", "7"]]

    def page(canvas):
        canvas.rect(60, 695, 360, 25, fill=True)
        canvas.grid([60, 180, 300, 420], [645, 670, 695, 720])
        for number, row in enumerate(rows):
            canvas.setFillGray(number == 0)
            for column, text in enumerate(row):
                canvas.drawString(70 + 120 * column, 703 - 25 * number, text)

    assert read("a.png", saved(photographed(drawn(page)), "PNG")).layout.text == "\n".join(map(" | ".join, rows))


def test_a_scanned_statement_without_rules(read):
    rows = [
        ["", "2026", "2025", "2024"],
        ["Turnover", "412.6", "398.1", "355.0"],
        ["Exceptional items", "(13.2)", "", ""],
        ["Interest payable and similar charges", "(11.8)", "(12.9)", "(12.0)"],
        ["Profit", "387.6", "385.2", "343.0"],
    ]

    def page(canvas):
        for number, (label, *figures) in enumerate(rows):
            canvas.drawString(60, 700 - 16 * number, label)
            for column, figure in enumerate(figures):
                canvas.drawRightString(360 + 80 * column, 700 - 16 * number, figure)

    image = photographed(drawn(page)).crop((0, 250, 1650, 750))
    assert read("a.png", saved(image, "PNG")).layout.text.split() == " ".join(map(" | ".join, rows)).split()


def test_pictures_however_they_were_saved(read):
    image = scan(CLAUSE).crop((100, 300, 1300, 500))
    transparent = Image.merge("LA", [Image.new("L", image.size), image.point(lambda value: 255 - value)])
    turned = Image.Exif()
    turned[0x0112] = 6
    for content in (saved(transparent, "PNG"), saved(image.rotate(90, expand=True), "JPEG", exif=turned)):
        assert read("upload", content).layout.text == CLAUSE
    pages = saved(image, "TIFF", save_all=True, append_images=[scan("Signed in Lyon by both parties.")])
    layout = read("a.tif", pages).layout
    assert (layout.text, len(layout.page_starts)) == (f"{CLAUSE}\n\nSigned in Lyon by both parties.", 2)


def test_other_languages(read):
    text = "Die Größe der Büros ändert sich für alle."
    assert read("a.png", saved(scan(text), "PNG"), ocr_languages=["deu"]).layout.text == text


def test_when_recognition_cannot_run_the_pages_are_named(read):
    parsed = read("a.pdf", drawn(lines("Typed."), picture(scan(CLAUSE)), picture(scan())), ocr_languages=["xx"])
    assert parsed.warnings == [
        "Text recognition could not run on pages 2–3.",
        "Tesseract has no language “xx”; correct RAGSITE_OCR_LANGUAGES.",
    ]
    with pytest.raises(SetupError, match="no language"):
        read("a.png", saved(scan(CLAUSE), "PNG"), ocr_languages=["xx"])


def test_a_picture_without_words_is_refused(read):
    with pytest.raises(Unreadable, match="no text"):
        read("a.jpg", saved(Image.effect_mandelbrot((400, 300), (-2, -1, 1, 1), 50), "JPEG"))


@pytest.mark.parametrize("size", [1, 3, 7, 13, 91, 301])
def test_widening_agrees_with_scipy(size):
    mask = numpy.random.default_rng(size).random((70, 120)) < 0.01
    for axis in (0, 1):
        assert numpy.array_equal(_dilation(mask, size, axis), ndimage.maximum_filter1d(mask, size, axis))
