import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from knowledge.text.blocks import Kind
from tests.knowledge.parsing.pdf_makers import box, page_of, text

REGULAR, BOLD = "Helvetica", "Helvetica-Bold"
RATES = [["Age", "Rate"], ["Under 40", "6%"], ["Over 40", "8%"]]
HOURS = [["Day", "Opens", "Closes"], ["Monday", "8:00", "17:00"], ["Wednesday", "9:30", "18:00"]]
APPROVERS = [["Request", "Approver"], ["Training course", "Head of department"], ["Laptop", "IT desk"]]
ROTA = [["Service", "Mon", "Tue"], ["Cleaning", "yes", ""], ["Catering", "", "yes"], ["Security guard", "yes", "yes"]]
SETTINGS = [["setting", "default"], ["timeout", "30"], ["retries allowed", "5"], ["mode", "fast"]]


def fitted(rows, spacing, fill=None):
    """Return the steps that draw a table as a browser does: each column as wide as its text, under a centred header."""
    fonts = [BOLD, *[REGULAR] * (len(rows) - 1)]
    widths = [max(map(stringWidth, column, fonts, [12] * len(rows))) for column in zip(*rows, strict=True)]
    fills, texts = [], []
    for index, (row, font) in enumerate(zip(rows, fonts, strict=True)):
        x, y = 72, 700 - 17 * index
        for cell, width in zip(row, widths, strict=True):
            fills += [box((x, y - 4, width, 16), fill)] if fill else []
            texts.append(text(cell, x + (0 if index else (width - stringWidth(cell, font, 12)) / 2), y, font=font))
            x += width + spacing
    return fills + texts


def spread(rows, fonts=(REGULAR, REGULAR)):
    return [
        text(cell, x, 700 - 30 * index, font=font)
        for index, row in enumerate(rows)
        for cell, x, font in zip(row, (72, 220), fonts, strict=True)
    ]


def joined(rows):
    return "\n".join(map(" | ".join, rows))


@pytest.mark.parametrize("spacing", [1.5, 3, 7.5])
@pytest.mark.parametrize("rows", [RATES, HOURS, APPROVERS, ROTA, SETTINGS])
def test_columns_may_stand_nearer_than_words(read, rows, spacing):
    layout = read("a.pdf", page_of(*fitted(rows, spacing))).layout
    assert (layout.text, layout.spans[0].kind) == (joined(rows), Kind.HEADER_ROW)


def test_filled_cells_part_figures_that_touch(read):
    rows = [["Year", "Q1", "Q2"], ["2025", "120", "135"], ["2026", "160", "175"]]
    assert read("a.pdf", page_of(*fitted(rows, 0, "#dddddd"))).layout.text == joined(rows)


def test_highlights_side_by_side_do_not_part_a_word(read):
    width = stringWidth("note", REGULAR, 12)
    fills = [box((72, 696, width, 15), "yellow"), box((72 + width, 696, 30, 15), "lime")]
    assert read("a.pdf", page_of(*fills, text("note"), text("book", 72 + width))).layout.text == "notebook"


def test_words_that_are_placed_one_by_one_are_no_table(read):
    lines, steps = ["All staff in Oslo may park here", "All staff in Lyon may not."], []
    for row, line in enumerate(lines):
        x = 72
        for word in line.split():
            steps.append(text(word, x, 700 - 14 * row))
            x += stringWidth(f"{word} ", REGULAR, 12)
    assert read("a.pdf", page_of(*steps)).layout.text.split() == " ".join(lines).split()


def test_a_bullet_that_reads_as_a_letter_is_no_column(read):
    steps = [step for y in (700, 686, 672) for step in (text("r", 72, y), text("Advice on design", 84, y))]
    assert read("a.pdf", page_of(*steps)).layout.text.split() == ["r", "Advice", "on", "design"] * 3


def test_values_that_are_added_afterwards_keep_their_rows(read):
    steps = spread([["The price is", "7,350"], ["The broker is", "Selma Ruiz"]])
    steps += [text("The deposit is", 72, 640), text("Notice is", 72, 610)]
    steps += [text("45,000", 220, 640), text("ninety days", 290, 610)]
    assert read("a.pdf", page_of(*steps)).layout.text.splitlines()[2:] == [
        "The deposit is | 45,000",
        "Notice is | ninety days",
    ]


@pytest.mark.parametrize(
    ("first", "fonts", "kind"),
    [
        (["Purchase price", "7,350"], (REGULAR, REGULAR), Kind.ROW),
        (["Invoice", "INV-2041"], (REGULAR, REGULAR), Kind.ROW),
        (["Owner", "Finance team"], (BOLD, REGULAR), Kind.ROW),
        (["Item", "Amount"], (REGULAR, REGULAR), Kind.HEADER_ROW),
        (["Item", "2026"], (BOLD, REGULAR), Kind.HEADER_ROW),
        (["Item", "31 December 2026"], (REGULAR, REGULAR), Kind.HEADER_ROW),
    ],
)
def test_a_label_and_its_value_are_no_header(read, first, fonts, kind):
    rows = [first, ["Deposit", "45,000"], ["Fee", "120"]]
    layout = read("a.pdf", page_of(*spread(rows, fonts))).layout
    assert (layout.text, [span.kind for span in layout.spans]) == (joined(rows), [kind, Kind.ROW, Kind.ROW])


def test_labels_with_colons_have_no_header(read):
    layout = read("a.pdf", page_of(*spread([["Name:", "Ann Weir"], ["Team:", "Finance"]]))).layout
    assert [span.kind for span in layout.spans] == [Kind.ROW, Kind.ROW]


def test_two_columns_of_prose_are_not_the_header_of_the_table_below(read):
    left = ["Travel", "The company gives each new employee", "the training that the work requires."]
    right = ["A manager may extend it by a month,", "if the employee asks for that in time."]
    steps = [text(line, x, 760 - 14 * row) for x, side in ((72, left), (320, right)) for row, line in enumerate(side)]
    rows = [["Grade", "Days", "Pay"], ["First", "30", "1,500"], ["Second", "25", "1,200"]]
    steps += [text(cell, 72 + 140 * i, 710 - 20 * j) for j, row in enumerate(rows) for i, cell in enumerate(row)]
    assert read("a.pdf", page_of(*steps)).layout.text.endswith(f"{right[1]}\n\n{joined(rows)}")


def test_kerning_does_not_split_a_short_letter_spaced_code(read):
    steps, x = [text("WASHER", charSpace=2.5)], 72
    for letter, gap in zip("LT-3", (0.9, 1.3, 2.5, 0), strict=True):
        steps.append(text(letter, x, 660))
        x += stringWidth(letter, REGULAR, 12) + gap
    assert read("a.pdf", page_of(*steps)).layout.text.split() == ["WASHER", "LT-3"]
