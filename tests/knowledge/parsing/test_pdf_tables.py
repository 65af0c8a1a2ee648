import io

import pytest
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

from knowledge.text.blocks import Kind
from tests.support.files import drawn, lines

ALL = ((0, 0), (-1, -1))


def tabulated(rows, ruled=True, **options):
    output, style = io.BytesIO(), getSampleStyleSheet()["BodyText"]
    cells = [[platypus.Paragraph(text, style) for text in row] for row in rows]
    commands = [("VALIGN", *ALL, "TOP"), *options.pop("style", [])]
    commands += [("GRID", *ALL, 0.5, "black")] if ruled else []
    platypus.SimpleDocTemplate(output).build([platypus.Table(cells, colWidths=130, style=commands, **options)])
    return output.getvalue()


@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("look", ["grid", "bare", "rules", "bands"])
def test_wrapped_and_empty_cells_stay_in_their_row_and_column(read, look, alignment):
    rows = [
        ["Item", "Rule", "Limit"],
        ["Hotel", "Book through the travel desk at least a week ahead", "160"],
        ["Taxi", "", "40"],
        ["Meals on days with a night away from home", "Keep receipts", "55"],
    ]
    looks = {"rules": ("LINEBELOW", *ALL, 0.5, "black"), "bands": ("ROWBACKGROUNDS", *ALL, ["white", "lightblue"])}
    style = [("VALIGN", *ALL, alignment), *([looks[look]] if look in looks else [])]
    assert read("a.pdf", tabulated(rows, look == "grid", style=style)).layout.text == "\n".join(map(" | ".join, rows))


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_keeps_one_header_across_pages(read, repeated):
    rows = [["Code", "Price"], *([f"Part {number}", str(number * 7)] for number in range(90))]
    layout = read("a.pdf", tabulated(rows, repeatRows=repeated)).layout
    assert (layout.text, len(layout.page_starts)) == ("\n".join(map(" | ".join, rows)), 3)
    assert [span.kind for span in layout.spans].count(Kind.HEADER_ROW) == 1


def test_a_header_on_each_page_is_not_taken_for_a_running_header(read):
    rows = [["Code", "Price"], *([f"Part {number}", str(number * 7)] for number in range(40))]
    pdf = tabulated(rows, ruled=False, repeatRows=1, rowHeights=26)
    assert read("a.pdf", pdf).layout.text == "\n".join(map(" | ".join, rows))


def test_a_grid_with_amounts_signs_and_empty_cells(read):
    rows = [["", "Price", "Unit"], ["Desk", "120", "€"], ["Lamp", "", "€"]]
    assert read("a.pdf", tabulated(rows)).layout.text == "\n".join(map(" | ".join, rows))


def test_signs_in_a_column_of_their_own_join_their_figures(read):
    rows = [["Item", "2026", "", ""], ["Sales", "$", "120", ""], ["Costs", "", "(80", ")"], ["Net", "$", "40", ""]]
    text = read("a.pdf", tabulated(rows, style=[("SPAN", (1, 0), (3, 0))])).layout.text
    assert text == "Item | 2026\nSales | $ 120\nCosts | (80 )\nNet | $ 40"


def test_merged_cells(read):
    rows = [["Site", "Staff", ""], ["", "Day", "Night"], ["Lyon", "4", "2"], ["", "5", "1"]]
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 2), (0, 3))]
    text = read("a.pdf", tabulated(rows, style=spans)).layout.text
    assert text == "Site | Staff Day | Staff Night\nLyon | 4 | 2\nLyon | 5 | 1"


def test_a_table_that_is_drawn_a_column_at_a_time(read):
    def page(canvas):
        lines("Site", "Lyon", "Leeds", "Graz")(canvas)
        lines("Staff", "12", "30", "7", x=200)(canvas)

    assert read("a.pdf", drawn(page)).layout.text == "Site | Staff\nLyon | 12\nLeeds | 30\nGraz | 7"


def test_a_title_and_three_rows_of_headings(read):
    rows = [
        ["Staff by site", "", "", ""],
        ["", "2026", "", ""],
        ["", "Shifts", "", "Office"],
        ["Site", "Day", "Night", ""],
        ["Lyon", "4", "2", "1"],
        ["Graz", "Closed", "", ""],
    ]
    spans = [((0, 0), (3, 0)), ((1, 1), (3, 1)), ((1, 2), (2, 2)), ((3, 2), (3, 3)), ((1, 5), (3, 5))]
    text = read("a.pdf", tabulated(rows, style=[("SPAN", *span) for span in spans])).layout.text
    assert text.startswith(
        "Staff by site\n\nSite | 2026 Shifts Day | 2026 Shifts Night | 2026 Office\nLyon | 4 | 2 | 1\nGraz | Closed | "
    )


def test_a_heading_over_two_columns_does_not_take_in_the_first_row(read):
    rows = [["Team", "Name", ""], ["Sales", "Ada", "Reed"], ["Legal", "Bo", "Lind"]]
    text = read("a.pdf", tabulated(rows, style=[("SPAN", (1, 0), (2, 0))])).layout.text
    assert text.split("\n")[1:] == ["Sales | Ada | Reed", "Legal | Bo | Lind"]


@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("following", [[], [["Fire", "Site", "Drill."]]])
def test_a_row_that_a_page_break_splits_is_one_row(read, ruled, repeated, following):
    steps = [f"Take step {number} now." for number in range(100)]
    rows = [["Risk", "Owner", "Response"], *([f"Risk {number}", "Site", "Accept."] for number in range(24))]
    long = ["Flood", "Site", "<br/>".join(steps)]
    layout = read(
        "a.pdf", tabulated([*rows, long, *following], ruled, repeatRows=repeated, splitInRow=1, splitByRow=0)
    ).layout
    assert layout.text == "\n".join(map(" | ".join, [*rows, ["Flood", "Site", " ".join(steps)], *following]))
    [overleaf, *_] = [box for box in layout.boxes if box.page == 3]
    assert layout.text[overleaf.start : overleaf.end].endswith("Take step 99 now.")


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("second", [["", "Leeds", "Keep it shut."], ["", "", "12"]])
def test_a_row_with_an_empty_first_cell_is_not_the_rest_of_another(read, ruled, second):
    rows = [
        ["Group", "Site", "Rule"],
        *([f"Group {number}", "Lyon", "Keep it open all day long."] for number in range(2)),
    ]
    layout = read(
        "a.pdf",
        tabulated([*rows, second, rows[1]], ruled, rowHeights=[20, 20, 635, 20, 20], style=[("VALIGN", *ALL, "TOP")]),
    ).layout
    assert (layout.text, len(layout.page_starts)) == ("\n".join(map(" | ".join, [*rows, second, rows[1]])), 2)


def test_another_table_on_the_next_page_has_its_own_header(read):
    def table(*rows):
        return lambda canvas: [
            canvas.drawString(72 + 100 * x, 600 - 20 * y, text)
            for y, row in enumerate(rows)
            for x, text in enumerate(row)
        ]

    pages = (
        table(["Site", "Desks"], ["Lyon", "4"], ["Graz", "5"]),
        table(["Team", "Phones"], ["Sales", "7"], ["Legal", "2"]),
    )
    assert [span.kind for span in read("a.pdf", drawn(*pages)).layout.spans].count(Kind.HEADER_ROW) == 2


@pytest.mark.parametrize("ruled", [True, False])
def test_each_cell_has_the_box_of_its_text(read, ruled):
    layout = read("a.pdf", tabulated([["Site", "Note", "Desks"], ["Lyon", "", "12"]], ruled)).layout
    assert [layout.text[box.start : box.end] for box in layout.boxes] == ["Site", "Note", "Desks", "Lyon", "12"]
    _, _, desks, lyon, twelve = layout.boxes
    assert (twelve.left, twelve.left - lyon.left, desks.top - twelve.top) == pytest.approx((desks.left, 260, 18), abs=1)


def test_cells_that_nearly_touch_are_parted_where_a_column_begins(read):
    rows = [["Site", "Owner"], ["Lyon", "Sales"], ["Northern depot", "Legal"], ["Graz", "Sales"]]

    def page(canvas):
        for number, (site, owner) in enumerate(rows):
            canvas.drawString(72, 700 - 16 * number, site)
            canvas.drawString(160, 700 - 16 * number, owner)

    assert read("a.pdf", drawn(page)).layout.text == "\n".join(map(" | ".join, rows))


def test_prose_and_lists_around_a_table_stay_out_of_it(read):
    def page(canvas):
        lines("The sites and their desks are listed in the table that follows.")(canvas)
        for number, (left, right) in enumerate([("Site", "Desks"), ("Lyon", "4"), ("Graz", "5")]):
            canvas.drawString(72, 686 - 14 * number, left)
            canvas.drawString(200, 686 - 14 * number, right)
        lines("Desks are booked at reception, at least one day ahead.", y=644)(canvas)
        for number, text in enumerate(["Ring the bell.", "Sign the book."]):
            canvas.drawString(72, 620 - 14 * number, f"{number + 1}.")
            canvas.drawString(110, 620 - 14 * number, text)

    kinds = [span.kind for span in read("a.pdf", drawn(page)).layout.spans]
    assert kinds == [Kind.PARAGRAPH, Kind.HEADER_ROW, Kind.ROW, Kind.ROW, Kind.PARAGRAPH, Kind.ITEM, Kind.ITEM]
