"""Text that a PDF holds and does not show."""

import base64
import io

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw
from pypdf.generic import DecodedStreamObject
from reportlab.lib.utils import ImageReader

from knowledge.views.page_renderer import render_page
from tests.knowledge.parsing.pdf_makers import FIGURE, SENTENCE, annotated, box, edited, page_of, pdf_object, text
from tests.support.files import drawn, lines, picture, scan

REDACTED = "The salary is [redacted] a year."
BLACKED_OUT = ["text that is blacked out on page 1"]
# With this much text on it, a picture needs no OCR.
FILLER = [f"Line {number} of the letter goes on about other things at some length." for number in range(5)]
STROKE = [FIGURE[0] + 1, 703.5, FIGURE[0] + FIGURE[2] - 1, 703.5]


def patch(colour, area=FIGURE):
    return lambda canvas: canvas.drawImage(ImageReader(Image.new("RGB", (8, 8), colour)), *area)


def marker_pen(canvas):
    canvas.setLineWidth(13)
    canvas.line(*STROKE)


def clipped(canvas):
    path = canvas.beginPath()
    path.rect(0, 690, 600, 50)
    canvas.clipPath(path, stroke=0)
    canvas.drawString(72, 600, "Secret plan")


def in_layers(pdf, as_form=False):
    def edit(writer):
        on, off = (writer._add_object(pdf_object({"Type": "/OCG", "Name": name})) for name in ("On", "Off"))
        writer.root_object.update(pdf_object({"OCProperties": {"OCGs": [on, off], "D": {"OFF": [off]}}}))
        resources = writer.pages[0]["/Resources"]
        resources.update(pdf_object({"Properties": {"On": on, "Off": off}}))
        for form in resources["/XObject"].values() if as_form else ():
            form.get_object().update(pdf_object({"OC": off}))

    return edited(pdf, edit)


def layer(name, step):
    def draw(canvas):
        canvas.addLiteral(f"/OC /{name} BDC")
        step(canvas)
        canvas.addLiteral("EMC")

    return draw


def stamped():
    def edit(writer):
        look = DecodedStreamObject()
        look.set_data(b"0 0 1 1 re f")
        look.update(pdf_object({"Subtype": "/Form", "BBox": [0, 0, 1, 1]}))
        writer.pages[0].annotations[0].get_object().update(pdf_object({"AP": {"N": writer._add_object(look)}}))

    return edited(annotated(page_of(text(SENTENCE)), "Stamp"), edit)


COVERS = {
    "stamp": stamped,
    "box": lambda: page_of(text(SENTENCE), box()),
    "navy box": lambda: page_of(text(SENTENCE), box(colour="navy")),
    "box that leaves the tips bare": lambda: page_of(text(SENTENCE), box((FIGURE[0], 699.5, FIGURE[2], 7.5))),
    "picture": lambda: page_of(text(SENTENCE), patch("black")),
    "broad stroke": lambda: page_of(text(SENTENCE), marker_pen),
    "black on black": lambda: page_of(box(), text(SENTENCE)),
    "dark grey on black": lambda: page_of(box(), text(SENTENCE, colour="#222222")),
    "black on a black picture": lambda: page_of(patch("black"), text(SENTENCE)),
    "square": lambda: annotated(page_of(text(SENTENCE)), "Square", IC=[0, 0, 0], C=[0, 0, 0]),
    "highlight": lambda: annotated(page_of(text(SENTENCE)), "Highlight", C=[0, 0, 0]),
    "ink": lambda: annotated(page_of(text(SENTENCE)), "Ink", C=[0, 0, 0], InkList=[STROKE], BS={"W": 13}),
    "redaction": lambda: annotated(page_of(text(SENTENCE)), "Redact"),
}


@pytest.mark.parametrize("reads_hidden", [False, True])
@pytest.mark.parametrize("cover", COVERS)
def test_words_that_are_blacked_out_are_never_read(read, cover, reads_hidden):
    parsed = read("a.pdf", COVERS[cover](), reads_hidden=reads_hidden)
    assert (parsed.layout.text, parsed.covered, parsed.hidden) == (REDACTED, BLACKED_OUT, [])


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_box_is_found_on_a_turned_and_cropped_page(read, angle):
    def edit(writer):
        writer.pages[0].rotate(angle).update(pdf_object({"CropBox": [40, 300, 500, 800]}))

    assert read("a.pdf", edited(COVERS["box"](), edit)).layout.text == REDACTED


@pytest.mark.parametrize(
    "make",
    [
        lambda: page_of(box((60, 690, 300, 30)), text(SENTENCE, colour="white")),
        lambda: page_of(patch("navy", (60, 690, 300, 30)), text(SENTENCE, colour="white")),
        lambda: page_of(text(SENTENCE), box(colour="yellow", alpha=0.6)),
        lambda: page_of(text(SENTENCE, colour="#dddddd", size=7)),
        lambda: page_of(text(SENTENCE), box((60, 690, 300, 30), "white"), text(SENTENCE)),
        lambda: annotated(page_of(text(SENTENCE)), "Highlight", C=[1, 1, 0]),
        lambda: annotated(page_of(text(SENTENCE)), "Square", (60, 690, 300, 30), C=[0, 0, 0]),
        lambda: annotated(page_of(text(SENTENCE)), "Square", IC=[0, 0, 0], F=2),
        lambda: in_layers(page_of(layer("On", text(SENTENCE)), layer("Off", box()))),
    ],
)
def test_words_that_can_be_seen_stay(read, make):
    parsed = read("a.pdf", make())
    assert (parsed.layout.text, parsed.covered, parsed.hidden) == (SENTENCE, [], [])


@pytest.mark.parametrize(
    ("steps", "place"),
    [
        ([text("Secret plan", y=600, colour="white")], "text in the colour of its background on page 1"),
        (
            [box((60, 590, 200, 30), "yellow"), text("Secret plan", y=600, colour="yellow")],
            "text in the colour of its background on page 1",
        ),
        ([text("Secret plan", y=600, mode=3)], "invisible text on page 1"),
        ([text("Secret plan", y=600, alpha=0)], "invisible text on page 1"),
        ([text("Secret plan", y=600, size=1)], "text too small to see on page 1"),
        ([text("Secret plan", x=700)], "text beyond the edge of page 1"),
        ([clipped], "text that is cut off on page 1"),
        (
            [text("Secret plan", y=600), box((60, 590, 200, 30), "white")],
            "text behind a shape or a picture on page 1",
        ),
        (
            [text("Secret plan", y=600), patch("pink", (60, 590, 200, 30))],
            "text behind a shape or a picture on page 1",
        ),
        ([layer("Off", text("Secret plan", y=600))], "a layer that is switched off on page 1"),
        (
            [lambda canvas: canvas.acroForm.textfield("Secret plan", x=72, y=500, annotationFlags="hidden")],
            "hidden form fields or notes on page 1",
        ),
    ],
)
def test_hidden_words_are_left_out_until_a_manager_lets_them_in(read, steps, place):
    pdf = in_layers(page_of(text(SENTENCE), *steps))
    parsed = read("a.pdf", pdf)
    assert (parsed.layout.text, parsed.hidden, parsed.covered) == (SENTENCE, [place], [])
    assert "Secret plan" in read("a.pdf", pdf, reads_hidden=True).layout.text


def test_a_form_in_a_layer_that_is_switched_off(read):
    def form(canvas):
        canvas.beginForm("notes")
        canvas.drawString(72, 600, "Secret plan")
        canvas.endForm()
        canvas.drawString(72, 700, SENTENCE)
        canvas.doForm("notes")

    assert read("a.pdf", in_layers(drawn(form), as_form=True)).layout.text == SENTENCE


def test_text_outside_the_crop_box(read):
    pdf = page_of(text(SENTENCE), text("Secret plan", y=200))
    cropped = edited(pdf, lambda writer: writer.pages[0].update(pdf_object({"CropBox": [0, 400, 595, 842]})))
    assert read("a.pdf", cropped).layout.text == SENTENCE


def test_a_figure_that_is_typed_over_another_is_read_alone(read):
    pdf = page_of(text("The limit is"), text("500", x=135), box((134, 696, 30, 15), "white"), text("800", x=135))
    assert read("a.pdf", pdf).layout.text == "The limit is 800"


def test_layers_that_lie_on_each_other(read):
    pdf = in_layers(page_of(layer("Off", text("Preis 50")), layer("On", text("Price 80"))))
    assert read("a.pdf", pdf).layout.text == "Price 80"


def test_a_figure_that_the_edge_cuts_stays_whole(read):
    assert read("a.pdf", page_of(text("Total 1,250,000", x=540))).layout.text == "Total 1,250,000"


def test_a_printers_hidden_slug_is_not_reported(read):
    def page(number, body):
        return lambda canvas: (lines(body)(canvas), text(f"Job 4702 frame {number}", y=15, colour="white")(canvas))

    parsed = read("a.pdf", drawn(page(1, "One."), page(2, "Two."), page(3, "Three.")))
    assert (parsed.layout.text, parsed.hidden) == ("One.\n\nTwo.\n\nThree.", [])


def test_text_under_a_picture_of_the_whole_page_shows_only_if_that_is_transparent(read):
    def letterhead(canvas):
        canvas.drawImage(ImageReader(Image.new("RGBA", (8, 8), (0, 0, 255, 20))), 0, 0, 595, 842, mask="auto")

    body = lines(SENTENCE, *FILLER)
    assert read("a.pdf", page_of(body, letterhead)).layout.text.startswith(SENTENCE)
    assert read("a.pdf", page_of(body, box(), letterhead)).layout.text.startswith(REDACTED)
    parsed = read("a.pdf", page_of(text("Secret plan", y=300), patch("pink", (0, 0, 595, 842)), body))
    assert parsed.layout.text.split() == " ".join([SENTENCE, *FILLER]).split()
    assert parsed.hidden == ["text behind a shape or a picture on page 1"]


def test_invisible_text_across_a_shaded_table(read):
    grid = [box((60, 590, 400, 30), "#dddddd"), lambda canvas: canvas.grid([60, 90, 460], [590, 620])]
    parsed = read("a.pdf", page_of(text(SENTENCE), *grid, text("Secret plan for the coming year", y=600, mode=3)))
    assert (parsed.layout.text, parsed.hidden) == (SENTENCE, ["invisible text on page 1"])


def test_a_typed_note_under_a_black_box(read):
    pdf = annotated(page_of(text("Salary:")), "FreeText", Contents="98,000", DA="/Helv 10 Tf 0 g")
    parsed = read("a.pdf", annotated(pdf, "Square", IC=[0, 0, 0], C=[0, 0, 0]))
    assert (parsed.layout.text, parsed.covered) == ("Salary: [redacted]", BLACKED_OUT)


def test_the_viewer_blacks_out_what_is_marked_for_redaction():
    shown = render_page(pdfium.PdfDocument(COVERS["redaction"]())[0], [])
    image = Image.open(io.BytesIO(base64.b64decode(shown["image"]))).convert("L")
    x, y, width, height = (edge * shown["width"] / 595.28 for edge in FIGURE)
    assert image.crop((x + 2, image.height - y - height + 2, x + width - 2, image.height - y - 2)).getextrema()[1] < 40


class TestScans:
    def searchable(self, image, *steps):
        layer = [text(line, y=700 - 14 * row, mode=3) for row, line in enumerate([SENTENCE, *FILLER])]
        return page_of(picture(image), *layer, *steps)

    def test_the_text_layer_is_read_but_not_where_the_paper_is_blank(self, read):
        parsed = read("a.pdf", self.searchable(scan(SENTENCE, *FILLER), text("Secret plan", y=300, mode=3)))
        assert parsed.layout.text.split() == " ".join([SENTENCE, *FILLER]).split()
        assert (parsed.hidden, parsed.covered) == (["invisible text on page 1"], [])

    def test_a_text_layer_beneath_the_picture_is_read(self, read):
        parsed = read("a.pdf", page_of(lines(*FILLER), picture(scan(*FILLER))))
        assert (parsed.layout.text.split(), parsed.hidden) == (" ".join(FILLER).split(), [])

    @pytest.mark.parametrize("is_in_pixels", [False, True])
    def test_the_text_layer_under_a_black_box(self, read, is_in_pixels):
        image = scan(SENTENCE, *FILLER)
        if is_in_pixels:
            x, y, width, height = (edge * 200 / 72 for edge in FIGURE)
            ImageDraw.Draw(image).rectangle((x, image.height - y - height, x + width, image.height - y), fill=20)
        parsed = read("a.pdf", self.searchable(image, *[box()] * (not is_in_pixels)))
        assert parsed.layout.text.startswith(REDACTED)
        assert parsed.covered == BLACKED_OUT

    @pytest.mark.parametrize("subtype", ["Square", "Redact"])
    def test_ocr_sees_the_annotations(self, read, subtype):
        parsed = read("a.pdf", annotated(page_of(picture(scan(SENTENCE))), subtype, IC=[0, 0, 0], C=[0, 0, 0]))
        assert (parsed.layout.text, parsed.covered) == (REDACTED, BLACKED_OUT)
