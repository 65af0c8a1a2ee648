"""The meaning in how a PDF's text is set."""

import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import Paragraph

from tests.knowledge.parsing.pdf_makers import FIGURE, SENTENCE, annotated, box, page_of, text
from tests.support.files import drawn, lines

PROSE = text("This paragraph is set in the ordinary font of the document.", y=760)


def paragraph(markup, y=700, width=450):
    def draw(canvas):
        flowable = Paragraph(markup, ParagraphStyle("body", fontSize=12, leading=15))
        flowable.drawOn(canvas, 72, y - flowable.wrap(width, 500)[1])

    return draw


def glyph_by_glyph(words, x=72, y=700, tracking=0.0):
    def draw(canvas):
        left = x
        for character in words:
            canvas.drawString(left, y, character.strip())
            left += stringWidth(character, "Helvetica", 12) + 12 * tracking

    return draw


def blocks(layout):
    return [(span.kind, span.level, layout.text[span.start : span.end]) for span in layout.spans]


def marks(layout):
    return [(mark.kind, layout.text[mark.start : mark.end], mark.target) for mark in layout.marks]


@pytest.mark.parametrize("tracking", [0, 0.1, 0.2, 0.35, 0.6])
def test_letter_spaced_words_stay_whole(read, tracking):
    words = "Little bill of 17.50 in all"
    assert read("a.pdf", page_of(glyph_by_glyph(words, tracking=tracking))).layout.text == words
    assert read("a.pdf", page_of(text(words, charSpace=12 * tracking))).layout.text == words


@pytest.mark.parametrize("tracking", [0, 0.2])
def test_cells_whose_glyphs_are_placed_singly(read, tracking):
    rows = [("Item", "Days"), *[("Gloves", str(10 + number)) for number in range(12)]]
    cells = [
        glyph_by_glyph(cell, 60 + 400 * column, 700 - 14 * row, tracking)
        for row, values in enumerate(rows)
        for column, cell in enumerate(values)
    ]
    assert read("a.pdf", page_of(*cells)).layout.text == "\n".join(map(" | ".join, rows))


@pytest.mark.parametrize("words", ["Grades A B C D E apply", "Pick 1 2 3 4 5 or none", "So a + b = c here"])
def test_single_letters_stay_apart(read, words):
    assert read("a.pdf", page_of(text(words))).layout.text == words


def test_struck_words_are_left_out(read):
    parsed = read("a.pdf", page_of(paragraph("It costs <strike>forty or 5</strike>25 pounds, <u>all told</u>.")))
    assert parsed.layout.text == "It costs 25 pounds, all told."
    assert parsed.warnings == ["Text that is struck out was left out."]


def test_a_strike_out_annotation(read):
    assert read("a.pdf", annotated(page_of(text(SENTENCE)), "StrikeOut")).layout.text == "The salary is a year."


@pytest.mark.parametrize(
    "steps",
    [
        [text(SENTENCE), lambda canvas: canvas.line(20, 704, 560, 704)],
        [lambda canvas: canvas.line(72, 704, 220, 704), box((60, 690, 200, 30), "white"), text(SENTENCE)],
    ],
)
def test_a_charts_line_or_one_that_is_painted_over_strikes_nothing(read, steps):
    parsed = read("a.pdf", page_of(*steps))
    assert (parsed.layout.text, parsed.warnings) == (SENTENCE, [])


def test_raised_and_lowered_text(read):
    markup = "Add 10<super>3</super> ml of H<sub>2</sub>O on the 1<super>st</super> for $50<super>12</super> each."
    assert read("a.pdf", page_of(paragraph(markup))).layout.text == "Add 10³ ml of H₂O on the 1st for $50¹² each."


def test_small_text_on_the_baseline_is_plain(read):
    assert read("a.pdf", page_of(paragraph("Room 1<font size=8>04</font> is free."))).layout.text == "Room 104 is free."


def test_drawn_tick_boxes(read):
    def boxes(canvas):
        canvas.rect(72, 699, 10, 10)
        canvas.lines([(74, 704, 76, 701), (76, 701, 81, 708)])
        canvas.rect(72, 649, 10, 10)
        canvas.rect(72, 599, 10, 10)
        text("X", 74, 601, 9)(canvas)

    labels = [text(label, 88, y) for label, y in (("Visa", 700), ("Hotel", 650), ("Car", 600), ("Sales", 550))]
    pdf = page_of(boxes, box((72, 549, 10, 10), "blue"), *labels)
    assert read("a.pdf", pdf).layout.text == "☒ Visa\n\n☐ Hotel\n\n☒ Car\n\nSales"


def test_tick_boxes_in_a_symbol_font(read):
    empty = [text("❏", y=y, font="ZapfDingbats") for y in (700, 650)]
    pdf = page_of(empty[0], text("✔", 73, 701, 9, "ZapfDingbats"), text("Visa", 87), empty[1], text("Hotel", 87, 650))
    assert read("a.pdf", pdf).layout.text == "☒ Visa\n\n☐ Hotel"


def test_links_and_inline_code(read):
    markup = (
        'See <a href="https://example.com/a">the portal for all travel</a>, or run <font face="Courier">ls -l</font>.'
    )
    layout = read("a.pdf", page_of(paragraph(markup, width=110))).layout
    assert marks(layout) == [("link", "the portal for all travel", "https://example.com/a"), ("code", "ls -l", "")]


def test_a_link_in_a_cell_of_two_lines(read):
    def table(canvas):
        canvas.grid([60, 200, 400], [640, 690, 720])
        lines("Item", "", "Gloves")(canvas)
        lines("Shop", "", "Order", "here", x=210)(canvas)
        canvas.linkURL("https://example.com/g", (205, 654, 260, 684))

    assert marks(read("a.pdf", page_of(table)).layout) == [("link", "Order here", "https://example.com/g")]


def test_a_link_to_another_page(read):
    def first(canvas):
        lines(SENTENCE)(canvas)
        canvas.linkRect("", "pay", (FIGURE[0], 696, FIGURE[0] + FIGURE[2], 711))

    def second(canvas):
        canvas.bookmarkPage("pay")
        lines("Pay is reviewed.")(canvas)

    layout = read("a.pdf", drawn(first, second)).layout
    assert marks(layout) == [("link", "98,000", "#page=2"), ("anchor", "", "page=2")]
    assert layout.text[layout.marks[1].start :] == "Pay is reviewed."


def test_code_keeps_its_lines_and_indentation(read):
    code = ["for pod in pods:", "    stop(pod)     # first", "    wait(pod)     # then", "", "done()"]
    steps = [text(line, y=700 - 14 * row, font="Courier") for row, line in enumerate(code)]
    assert blocks(read("a.pdf", page_of(PROSE, *steps)).layout)[1:] == [("code", 0, "\n".join(code))]


def test_a_typewritten_document_is_no_code(read):
    steps = [text("Claims are due within thirty", font="Courier"), text("days of the trip.", y=686, font="Courier")]
    layout = read("a.pdf", page_of(*steps)).layout
    assert (blocks(layout), layout.marks) == ([("paragraph", 0, "Claims are due within thirty days of the trip.")], [])


def test_the_depth_of_lists(read):
    def bullet(canvas):
        canvas.circle(112, 664, 2, fill=1)

    steps = [text("1. Stop it"), text("a) Drain it", 92, 680), bullet, text("Wait", 122, 660)]
    steps += [text("stop --now", 92, 630, font="Courier"), text("2. Start it", y=600), text("That is all.", y=560)]
    assert blocks(read("a.pdf", page_of(PROSE, *steps)).layout)[1:] == [
        ("item", 0, "1. Stop it"),
        ("item", 1, "a) Drain it"),
        ("item", 2, "- Wait"),
        ("code", 1, "stop --now"),
        ("item", 0, "2. Start it"),
        ("paragraph", 0, "That is all."),
    ]


def test_warnings(read):
    steps = [text("WARNING: Never open the valve", font="Helvetica-Bold"), text("Warning signs include a leak.", y=660)]
    steps += [text("Caution", y=620, font="Helvetica-Bold"), text("The pipe is hot.", y=600)]
    assert blocks(read("a.pdf", page_of(*steps)).layout) == [
        ("warning", 0, "WARNING: Never open the valve"),
        ("paragraph", 0, "Warning signs include a leak."),
        ("warning", 0, "Caution The pipe is hot."),
    ]


def test_lone_spaces_keep_single_letters_apart(read):
    def page(canvas):
        left = 72
        for character in "Options a b c d e apply":
            canvas.drawString(left, 700, character)
            left += stringWidth(character, "Helvetica", 12)

    assert read("a.pdf", drawn(page)).layout.text == "Options a b c d e apply"


def test_tick_boxes_that_touch_the_next(read):
    def boxes(canvas):
        canvas.rect(72, 698, 12, 12)
        canvas.rect(72, 685, 12, 12)
        canvas.lines([(72, 698, 84, 710), (72, 710, 84, 698)])

    assert read("a.pdf", page_of(boxes, text("Visa", 88), text("Hotel", 88, 687))).layout.text == "☒ Visa\n\n☐ Hotel"


def test_turned_headers_stay_in_their_cells(read):
    steps = [lambda canvas: canvas.grid([60, 200, 240, 280], [620, 645, 670, 750]), text("Role", y=680)]
    steps += [text("May approve", 225, 675, angle=90), text("May sign", 255, 745, angle=270)]
    for y, row in ((653, ("Senior manager", "Yes", "Yes")), (628, ("Junior clerk", "No", "Yes"))):
        steps += [text(cell, x, y) for cell, x in zip(row, (72, 208, 248), strict=True)]
    assert read("a.pdf", page_of(*steps)).layout.text.splitlines()[0] == "Role | May approve | May sign"
