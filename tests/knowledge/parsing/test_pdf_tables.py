import io

import pytest
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

from knowledge.text.blocks import Kind
from tests.support.files import drawn, lines


def tabulated(rows, ruled=True, **options):
    output, style = io.BytesIO(), getSampleStyleSheet()["BodyText"]
    cells = [[platypus.Paragraph(text, style) for text in row] for row in rows]
    commands = [("VALIGN", (0, 0), (-1, -1), "TOP"), *options.pop("style", [])]
    commands += [("GRID", (0, 0), (-1, -1), 0.5, "black")] if ruled else []
    platypus.SimpleDocTemplate(output).build([platypus.Table(cells, colWidths=130, style=commands, **options)])
    return output.getvalue()


@pytest.mark.parametrize("ruled", [True, False])
def test_wrapped_and_empty_cells_stay_in_their_row_and_column(read, ruled):
    rows = [
        ["Item", "Rule", "Limit"],
        ["Hotel", "Book through the travel desk at least a week ahead", "160"],
        ["Taxi", "", "40"],
        ["Meals on days with a night away from home", "Keep receipts", "55"],
    ]
    assert read("a.pdf", tabulated(rows, ruled)).layout.text == "\n".join(map(" | ".join, rows))


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_keeps_one_header_across_pages(read, repeated):
    rows = [["Code", "Price"], *([f"Part {number}", str(number * 7)] for number in range(90))]
    layout = read("a.pdf", tabulated(rows, repeatRows=repeated)).layout
    assert (layout.text, len(layout.page_starts)) == ("\n".join(map(" | ".join, rows)), 3)
    assert [span.kind for span in layout.spans].count(Kind.HEADER_ROW) == 1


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
