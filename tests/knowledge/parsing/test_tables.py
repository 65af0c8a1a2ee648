import csv
import datetime
import io

import openpyxl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.parsing import parse
from knowledge.text.blocks import Kind
from tests.support.files import saved

ROWS = [["Name", "Region", "Code", "Fee"], ["Roy, Zoë", "NA", "007", "1,50"], ['Bo "B" Li', "", "1e3", "12; 14"]]
TABLE = "\n".join(map(" | ".join, ROWS))


def written(rows, separator=",", **options):
    output = io.StringIO()
    csv.writer(output, delimiter=separator, **options).writerows(rows)
    return output.getvalue()


def header_of(layout):
    return [layout.text[span.start : span.end] for span in layout.spans if span.kind == Kind.HEADER_ROW]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_any_separator_and_encoding_gives_the_same_table(read, separator, encoding):
    assert read("a.csv", written(ROWS, separator).encode(encoding)).layout.text == TABLE


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    "above", [[["Fees"]], [["Fees", "", "", ""], []], [["Exported", "today"], ["By Ana"], [""] * 4]]
)
def test_title_rows_and_empty_rows_leave_the_table_as_it_is(read, separator, above):
    layout = read("a.csv", written([*above, ROWS[0], [], ROWS[1], [""] * 4, ROWS[2], []], separator)).layout
    assert (layout.text.rpartition("\n\n")[2], header_of(layout)) == (TABLE, [" | ".join(ROWS[0])])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "sep=;\na;b,c\n1;2,3\n", "a | b,c\n1 | 2,3"),
        ("a.csv", "Item;Price\nTea;1,50\nCake;3,20\n", "Item | Price\nTea | 1,50\nCake | 3,20"),
        ("a.csv", "Amount\n1,200\n3,400\n", "Amount\n\n1,200\n\n3,400"),
        ("a.csv", "a,b\n1\n2,3,4\n5,6\n", "a | b | \n1 |  | \n2 | 3 | 4\n5 | 6 | "),
        ("a.csv", 'a,b\n"x, y" , "two\n', 'a | b | \n"x | y" | "two'),
        ("a.csv", 'a,b\n"x, y" , 2\n"two\nlines",3\n', "a | b\nx, y | 2\ntwo lines | 3"),
        ("a.csv", "```csv\na,b\n1,2\n```\n", "a | b\n1 | 2"),
        ("a.xls", "a\tb\n1\t2\n", "a | b\n1 | 2"),
        ("a.txt", "a;b\n1;2\n3;4\n", "a | b\n1 | 2\n3 | 4"),
        ("a.txt", "Yes, he said.\nNo, she said.\nWell, then.\n", "Yes, he said.\nNo, she said.\nWell, then."),
        ("a.json", '[{"v": 1.10, "on": true}, {"v": 2, "x": null}]', "v | on | x\n1.10 | true | \n2 |  | "),
        ("a.jsonl", '{"a": 1, "b": "x"}\n{"a": 2, "b": "\\u00e9"}\n', "a | b\n1 | x\n2 | é"),
        ("a.txt", '{"a": 1, "a": 2, "b": {"c": ["x", "y"]}}', "a: 1\na: 2\n\nb > c: x, y"),
    ],
)
def test_shapes(read, name, content, expected):
    assert read(name, content).layout.text == expected


def test_json_numbers_need_no_guessing(read):
    (table,) = read("a.json", '[{"part": "Pin", "mass": 1.234}, {"part": "Nut", "mass": 2.500}]').layout.tables
    assert table.columns[1].values == [1.234, 2.5]


def test_a_stray_quote_costs_no_rows_and_is_reported(read):
    parsed = read("a.csv", 'Part,Size\nPipe,"12\nBolt,4\n')
    assert parsed.layout.text == 'Part | Size\nPipe | "12\nBolt | 4'
    assert parsed.warnings[0].startswith("Line 2 has a quotation mark")


def test_broken_json_is_read_as_text_with_a_warning(read):
    parsed = read("a.json", '{"limit": 160,}')
    assert (parsed.layout.text, "not valid JSON" in parsed.warnings[0]) == ('{"limit": 160,}', True)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.from_regex(r'[aé1][aé1,;". ]{0,5}[aé1]', fullmatch=True), min_size=3, max_size=3),
        min_size=2,
        max_size=5,
    ),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, separator):
    path, rows = tmp_path_factory.getbasetemp() / "written", [["One", "Two", "Three"], *rows]
    path.write_text(written(rows, separator))
    assert parse(path, "a.csv").layout.text == "\n".join(" | ".join(" ".join(c.split()) for c in row) for row in rows)


CELLS = [
    [("Rates for the year", "General")],
    [],
    [(name, "General") for name in ("Region", "Rise", "Fee", "From")],
    [("NA", "General"), (0.075, "0.0%"), (1234.5, '"€"#,##0.00'), (datetime.date(2026, 3, 4), "d mmm yyyy")],
    [(None, "General"), (True, "General"), (7, "000"), (datetime.time(18, 15), "h:mm AM/PM")],
]


def new_workbook():
    workbook = openpyxl.Workbook()
    workbook.active.title = "Rates"
    for row, cells in enumerate(CELLS, 1):
        for column, (value, number_format) in enumerate(cells, 2):
            workbook.active.cell(row, column, value).number_format = number_format
    workbook.active.merge_cells("B4:B5")
    workbook.create_sheet("Notes").append(["Reviewed yearly."])
    workbook["Notes"].sheet_state = "hidden"
    return workbook


def old_workbook():
    workbook = xlwt.Workbook()
    sheet, notes = workbook.add_sheet("Rates", cell_overwrite_ok=True), workbook.add_sheet("Notes")
    for row, cells in enumerate(CELLS):
        for column, (value, number_format) in enumerate(cells, 1):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=number_format))
    sheet.merge(3, 4, 1, 1)
    notes.write(0, 0, "Reviewed yearly.")
    notes.visibility = 1
    return workbook


@pytest.mark.parametrize("workbook", [new_workbook, old_workbook])
def test_cells_read_as_displayed_on_the_sheets_that_are_shown(read, workbook):
    parsed = read("upload", saved(workbook()))
    assert parsed.layout.text == (
        "Rates\n\nRates for the year\n\nRegion | Rise | Fee | From\nNA | 7.5% | €1,234.50 | 4 Mar 2026"
        "\nNA | TRUE | 007 | 6:15 PM"
    )
    assert (parsed.hidden, parsed.warnings) == (["the sheet “Notes”"], [])


def test_local_dates_are_spelled_out_and_missing_results_reported(read):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Due", datetime.date(2026, 3, 4), "=1+1"])
    workbook.active["B1"].number_format = "mm-dd-yy"
    parsed = read("a.xlsx", saved(workbook))
    assert parsed.layout.text == "Sheet\n\nDue | 2026-03-04"
    assert "such as C1, have no stored result" in parsed.warnings[0]


def test_the_built_in_accounting_format(read):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Refund", -1234.5])
    workbook.active["B1"].number_format = openpyxl.styles.numbers.BUILTIN_FORMATS[44]
    assert read("a.xlsx", saved(workbook)).layout.text == "Sheet\n\nRefund | $(1,234.50)"
