import datetime

import pytest
from pydantic import TypeAdapter

from knowledge.text.blocks import Block, Kind, TableCell
from knowledge.text.layout import lay_out
from knowledge.text.tables import Table


def blocks_of(*rows):
    cells = [[TableCell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return [Block(Kind.ROW if index else Kind.HEADER_ROW, cells=row) for index, row in enumerate(cells)]


def table_of(*rows, above=()):
    (table,) = lay_out([*above, *blocks_of(*rows)]).tables
    return table


def column_of(texts, header="Figure"):
    return table_of(["Name", header], *(["Ann", text] for text in texts)).columns[1]


@pytest.mark.parametrize(
    ("texts", "measure", "values"),
    [
        (["(1,412)", "−5", "7-", "+3"], ("number", "", 1), [-1412, -5, -7, 3]),
        (["1.412-", "2.000,5"], ("number", "", 1), [-1412, 2000.5]),
        (["1.234,56", "1 234,56", "1\u202f234", "0,5"], ("number", "", 1), [1234.56, 1234.56, 1234, 0.5]),
        (["1'234.56", "1’000", "12,34,567"], ("number", "", 1), [1234.56, 1000, 1234567]),
        (["1.234", "0.125"], ("number", "", 1), [1.234, 0.125]),
        (["1.5E+03", "１２．５"], ("number", "", 1), [1500, 12.5]),
        (["12", "n/a", "", "—", "3*"], ("number", "", 1), [12, None, None, None, 3]),
        (["12 kg", "0.5kg"], ("number", "kg", 1), [12, 0.5]),
        (["$1,200", "340", "$(1,234.50)", "-$5"], ("money", "$", 1), [1200, 340, -1234.5, -5]),
        (["1.234,50 €", "EUR 12", "5,- €"], ("money", "EUR", 1), [1234.5, 12, 5]),
        (["£1.2m", "£350k", "£2 billion"], ("money", "GBP", 1), [1_200_000, 350_000, 2 * 10**9]),
        (["7.5%", "(2)%", "4.125 %"], ("percentage", "", 1), [0.075, -0.02, 0.04125]),
        (["01/02/2024", "25/03/2024"], ("date", "", 1), ["2024-02-01", "2024-03-25"]),
        (["01/02/2024", "3/25/24"], ("date", "", 1), ["2024-01-02", "2024-03-25"]),
        (["01.02.2024", "2024/2/3", "2024年2月4日"], ("date", "", 1), ["2024-02-01", "2024-02-03", "2024-02-04"]),
        (["1st May 2024", "May 2, 2024", "3. März 2024"], ("date", "", 1), ["2024-05-01", "2024-05-02", "2024-03-03"]),
        (["27-Apr-26", "Sept 2024"], ("date", "", 1), ["2026-04-27", "2024-09"]),
        (
            ["2024-02-03 1:05 pm", "2024-02-03T09:00:00Z"],
            ("date", "", 1),
            ["2024-02-03T13:05:00", "2024-02-03T09:00:00+00:00"],
        ),
    ],
)
def test_a_column_is_typed_from_its_text(texts, measure, values):
    column = column_of(texts)
    assert (column.measure, column.values, column.exceptions) == (measure, values, {})


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        ("Due", ["01/02/2024", "03/04/2024"]),
        ("Due", ["25/02/2024", "02/25/2024", "01/02/2024"]),
        ("Weight", ["1.234", "2.500"]),
        ("Price", ["1,799 €", "1,650 €"]),
        ("Goals", ["8,417", "8,564", "7,100", "9,210", "1,005", "912", "8,41"]),
        ("Branch", ["007", "120"]),
        ("Contact", ["+442079460958", "+4930123456"]),
        ("Phone", ["612 345 678", "698 765 432"]),
        ("customerId", ["1001", "1002"]),
        ("Invoice No.", ["4114", "4220"]),
        ("Version", ["1.9", "1.10"]),
        ("Host", ["10.0.0.1", "10.0.0.2"]),
        ("Seat", ["12A", "14B"]),
        ("Room", ["Heron", "Osprey", "12"]),
    ],
)
def test_codes_and_ambiguous_columns_stay_text(header, texts):
    column = column_of(texts, header)
    assert (column.measure.type, column.values) == ("text", [])


@pytest.mark.parametrize(
    ("header", "measure", "value"),
    [
        ("Amount (USD)", ("money", "USD", 1), 40),
        ("2024 £000", ("money", "GBP", 1000), 40),
        ("Sales, €m", ("money", "EUR", 10**6), 40),
        ("Umsatz TEUR", ("money", "EUR", 1000), 40),
        ("Visitors (in thousands)", ("number", "", 1000), 40),
        ("Weight (kg)", ("number", "kg", 1), 40),
        ("Rise (%)", ("percentage", "", 1), 0.4),
        ("Orders over £500", ("number", "", 1), 40),
        ("Number of accounts", ("number", "", 1), 40),
        ("Item(s)", ("number", "", 1), 40),
    ],
)
def test_a_header_gives_the_unit_and_the_scale(header, measure, value):
    column = column_of(["40", "2"], header)
    assert (column.measure, column.values[0]) == (measure, value)


def test_other_columns_and_the_header_settle_a_doubt():
    table = table_of(["Price", "Stock", "From", "To"], ["4,50", "1.234", "25/03/2024", "01/04/2024"])
    assert [column.values for column in table.columns] == [[4.5], [1234], ["2024-03-25"], ["2024-04-01"]]
    assert column_of(["01/02/2024"], "Due (MM/DD/YYYY)").values == ["2024-01-02"]


def test_stored_values_are_used_unless_the_format_masks_them():
    assert column_of([TableCell("1.234", value=1.2341), TableCell("-", value=0.0)]).values == [1.2341, 0]
    assert column_of([TableCell("01/02/24", value=datetime.datetime(2024, 2, 1))]).values == ["2024-02-01"]
    assert column_of([TableCell("***", value=91000.0), TableCell("555-1234", value=5551234.0)]).values == []


def test_a_value_that_is_only_shown_in_thousands_is_not_scaled_again():
    column = column_of([TableCell("1,235", value=1234567.0)], "Sales (£000)")
    assert (column.measure, column.values) == (("money", "GBP", 1), [1234567])


def test_a_statement_keeps_its_scale_sections_and_totals():
    table = table_of(
        ["", "Note", "2024", "2023"],
        ["Income:", "", "", ""],
        ["Sales", "3", "$1,200", "$1,000"],
        ["Cost of sales", "", "(700)", "(600)"],
        ["Gross profit", "", "500", "400"],
        ["Total assets", "4", "9,000", "8,000"],
        ["Margin", "", "41.7%", "40.0%"],
        ["Earnings per share", "", "$1.25", "$1.00"],
        above=[Block(Kind.HEADING, "Results"), Block(Kind.PARAGRAPH, "(In millions, except per share data)")],
    )
    assert (table.sections, table.totals, table.heading) == ([0], [3, 4], "Results")
    assert table.columns[1].measure == ("number", "", 1)
    assert [table.cells(row)[2][2:4] for row in (2, 5, 6)] == [
        (("money", "$", 10**6), -700),
        (("percentage", "", 1), 0.417),
        (("money", "$", 1), 1.25),
    ]


def test_a_supplier_named_total_is_no_total():
    rows = [["Shell", "Fuel", "10"], ["Total Energies", "Fuel", "25"], ["BP", "Oil", "5"], ["", "", "40"]]
    assert table_of(["Supplier", "For", "Paid"], *rows).totals == [3]


def test_a_first_row_of_figures_is_not_lost_as_a_header():
    table = table_of(["Tea", "£1.20"], ["Cake", "£3.50"])
    assert (table.columns[1].header, table.columns[1].values) == ("", [1.2, 3.5])


@pytest.mark.parametrize(
    ("above", "name"),
    [("Table 2: Rates by grade.", "Table 2: Rates by grade."), ("Rates", "Rates"), ("These apply from May.", "Travel")],
)
def test_a_table_is_named_by_its_caption_or_heading(above, name):
    blocks = [Block(Kind.HEADING, "Travel"), Block(Kind.PARAGRAPH, above)]
    assert table_of(["Grade", "Rate"], ["A", "5"], above=blocks).name == name


def test_cells_are_found_in_the_text_after_a_round_trip_through_json():
    rows = [["a | b", " 12 ", "2024-01-02"], ["", "£3", "2024-01-03"], ["short"]]
    layout = lay_out([Block(Kind.PARAGRAPH, "Before."), *blocks_of(["A", "B", "C"], *rows), *blocks_of(["D", "E"])])
    adapter = TypeAdapter(list[Table])
    first, second = adapter.validate_json(adapter.dump_json(layout.tables))
    assert [first, second] == layout.tables
    assert [[layout.text[cell.start : cell.end] for cell in first.cells(row)] for row in range(3)] == [
        ["a | b", "12", "2024-01-02"],
        ["", "£3", "2024-01-03"],
        ["short", "", ""],
    ]
    assert layout.text[second.start : second.end] == "D | E"
