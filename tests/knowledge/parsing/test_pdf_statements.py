"""Financial statements and other tables of figures that have no grid."""

import pytest

from knowledge.text.blocks import Kind
from tests.support.files import drawn

RIGHT_EDGES = (330, 410, 490, 570)


def statement(*rows, above=(), edges=RIGHT_EDGES, extra=lambda canvas: None):
    """Return a page with labels on the left and figures set right. Signs and closing brackets stand apart."""

    def page(canvas):
        canvas.setFont("Helvetica", 9)
        for number, (x, text) in enumerate(above):
            canvas.drawCentredString(x, 700 + 13 * (len(above) - number), text)
        extra(canvas)
        for number, (label, *figures) in enumerate(rows):
            y = 700 - 13 * number
            canvas.drawString(60, y, label)
            for right, figure in zip(edges, figures, strict=False):
                canvas.drawString(right - 74, y, "$" * figure.startswith("$"))
                canvas.drawRightString(right - 12, y, figure.strip("$)"))
                canvas.drawString(right - 2, y, ")" * figure.endswith(")"))

    return page


def rows_of(layout):
    return [layout.text[span.start : span.end].split(" | ") for span in layout.spans if span.cell_lengths]


def test_a_figure_keeps_its_period_unit_and_sign(read):
    body = [
        ["Revenue:", "", ""],
        ["Products", "$48,210", "$43,775"],
        ["Operating expenses:", "", ""],
        ["Restructuring", "", "(1,412)"],
        ["Sale of land", "2,650", ""],
        ["Interest", "—", "274"],
        ["Net loss", "$(60,542)", "$(739)"],
    ]
    above = [(150, "(in thousands)"), (343, "Year ended 31 December")]
    layout = read("a.pdf", drawn(statement(["", "2026", "2025"], *body, above=above))).layout
    header = ["(in thousands)", "Year ended 31 December 2026", "Year ended 31 December 2025"]
    assert (rows_of(layout), layout.spans[0].kind) == ([header, *body], Kind.HEADER_ROW)


def test_each_period_covers_its_own_columns(read):
    def periods(canvas):
        canvas.drawCentredString(345, 713, "Quarter")
        canvas.drawCentredString(505, 713, "Half year")

    rows = [["", "2026", "2025", "2026", "2025"], ["Sales", "12", "11", "24", "22"], ["Costs", "8", "7", "16", "15"]]
    header = rows_of(read("a.pdf", drawn(statement(*rows, extra=periods))).layout)[0]
    assert header == ["", "Quarter 2026", "Quarter 2025", "Half year 2026", "Half year 2025"]


def test_a_heading_of_three_lines_stays_in_its_column(read):
    header = [["", "", "Other", ""], ["", "Retained", "net", "Total"], ["", "earnings", "losses", "equity"]]
    rows = rows_of(
        read("a.pdf", drawn(statement(*header, ["Opening", "5", "(4)", "1"], ["Closing", "7", "(4)", "3"]))).layout
    )
    assert rows[0] == ["", "Retained earnings", "Other net losses", "Total equity"]


def test_a_rule_under_a_heading_shows_which_columns_it_covers(read):
    def group(canvas):
        canvas.drawString(385, 715, "Staff")
        canvas.line(370, 711, 560, 711)

    rows = [["Site", "Rooms", "Day", "Night", "Relief"], ["Lyon", "9", "4", "2", "1"], ["Graz", "7", "5", "1", "3"]]
    header = rows_of(read("a.pdf", drawn(statement(*rows, extra=group))).layout)[0]
    assert header == ["Site", "Rooms", "Staff Day", "Staff Night", "Staff Relief"]


def test_a_unit_line_moves_next_to_a_table_whose_first_column_has_a_heading(read):
    rows = [["Region", "2026", "2025"], ["North", "12", "11"], ["South", "8", "7"]]
    text = read(
        "a.pdf", drawn(statement(*rows, above=[(110, "In millions of euros."), (90, "Not audited.")]))
    ).layout.text
    assert text.endswith("In millions of euros.\n\n" + "\n".join(map(" | ".join, rows)))


def test_a_sentence_about_millions_is_no_unit_line(read):
    rows = [["", "2026", "2025"], ["North", "12", "11"], ["South", "8", "7"]]
    layout = read("a.pdf", drawn(statement(*rows, above=[(150, "In 2026 we spent $4 million on this.")]))).layout
    assert rows_of(layout) == rows


def test_a_label_that_wraps_stays_with_its_figures(read):
    rows = [["", "2026"], ["Sales", "12"], ["Impairment of goodwill and"], ["other assets", "(3)"], ["Tax", "1"]]
    assert rows_of(read("a.pdf", drawn(statement(*rows))).layout)[2] == [
        "Impairment of goodwill and other assets",
        "(3)",
    ]


def test_a_second_table_does_not_take_the_periods_of_the_first(read):
    first = [["", "2026", "2025"], ["North", "12", "11"], ["South", "8", "7"]]
    second = [["", "2024", "2023"], ["North", "6", "5"], ["South", "4", "3"]]
    layout = read("a.pdf", drawn(statement(*first, [""], ["Earlier years"], *second))).layout
    assert rows_of(layout) == first + second
    assert [span.kind for span in layout.spans].count(Kind.HEADER_ROW) == 2


@pytest.mark.parametrize("rest", [[["Fees", "", "9"]], [["Fees", "", "9"], ["Rent", "", "4"]]])
def test_a_column_that_is_empty_overleaf_keeps_its_place(read, rest):
    rows = [["", "2026", "2025"], ["Sales", "12", "11"], ["Costs", "8", "7"]]
    assert rows_of(read("a.pdf", drawn(statement(*rows), statement(*rest))).layout) == rows + rest


def test_leaders_and_signs_after_the_figures(read):
    def page(canvas):
        for number, row in enumerate([("Posten", "2026", "2025"), ("Miete " + "." * 40, "1.200,50", "980,00")]):
            for x, text in zip((60, 300, 400), row, strict=True):
                canvas.drawString(x, 700 - 16 * number, text)
                canvas.drawString(x + 65, 700 - 16 * number, "€" * (number and x > 60))

    assert read("a.pdf", drawn(page)).layout.text == "Posten | 2026 | 2025\nMiete | 1.200,50 € | 980,00 €"


def test_figures_that_are_drawn_a_column_at_a_time_keep_their_rows(read):
    rows = [["", "2026", "2025"], ["Sales", "12", "11"], ["Grants", "", "5"], ["Fees", "3", ""], ["Costs", "8", "7"]]

    def page(canvas):
        for column, x in enumerate((60, 300, 400)):
            for number, row in enumerate(rows):
                canvas.drawString(x, 700 - 16 * number, row[column])

    assert rows_of(read("a.pdf", drawn(page)).layout) == rows
