"""Headers of several rows, merged cells, and several tables in one file. " / " stands for a line break."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.parsing.tables import table_blocks
from knowledge.parsing.tables.regions import sheet_blocks
from knowledge.parsing.tables.rows import Hints, Row
from knowledge.text.blocks import Kind, Mark, MarkKind, TableCell
from knowledge.text.layout import lay_out, position_at

DEPOTS = "Depot|2025 In|2025 Out|2026 In|2026 Out"


def headers_of(layout):
    return ["|".join(column.header for column in table.columns) for table in layout.tables]


def read_csv(read, rows):
    return read("a.csv", rows.replace(" / ", "\n").encode()).layout


def spanning(text, columns, **options):
    return [TableCell(text, column_span=columns, **options), *[""] * (columns - 1)]


def text_of(*rows):
    return lay_out(table_blocks(rows)).text.replace(" | ", "|").replace("\n", " / ")


@pytest.mark.parametrize(
    ("top", "header"),
    [
        (",2025,,2026, / Depot,In,Out,In,Out", DEPOTS),
        (",,2025,,2026 / Depot,In,Out,In,Out", DEPOTS),
        ("Depot,2025,,2026, / ,In,Out,In,Out", DEPOTS),
        ("Orders / ,2025,2025,2026,2026 / Depot,In,Out,In,Out", DEPOTS),
        (",Sales,,Costs, / Depot,2024,2025,2024,2025", "Depot|Sales 2024|Sales 2025|Costs 2024|Costs 2025"),
        (",Sales,,Staff, / Depot,Gross,Net,Men,Women", "Depot|Sales Gross|Sales Net|Staff Men|Staff Women"),
        ("Depot,Load,Area,Vans,Rent / ,(kg),(m²),-,£", "Depot|Load (kg)|Area (m²)|Vans|Rent £"),
        ("Staff list,,Updated 1 May,, / Depot,A,B,C,D", "Depot|A|B|C|D"),
        ("Client:,Acme,Date:,1 May /  / Depot,A,B,C,D", "Depot|A|B|C|D"),
    ],
)
def test_a_header_is_joined_by_its_shape(read, top, header):
    layout = read_csv(read, f"{top} / North,1,2,3,4 / South,5,6,7,8")
    assert (headers_of(layout), layout.tables[0].columns[4].values) == ([header], [4, 8])


def test_a_header_of_three_rows(read):
    layout = read_csv(read, ",N,,,,S,,, / ,a,,b,,a,,b, / Depot" + ",In,Out" * 4 + " / X" + ",1" * 8 + " / Y" + ",2" * 8)
    assert headers_of(layout) == ["Depot|N a In|N a Out|N b In|N b Out|S a In|S a Out|S b In|S b Out"]


@pytest.mark.parametrize(
    ("rows", "headers"),
    [
        ("Room,Seats / Heron,8 / Wren,4 /  / Printer,Pages / A,100 / B,200", ["Room|Seats", "Printer|Pages"]),
        ("Room,Seats / Heron,8 / Wren,4 /  / Name,Role / Ann,Cook / Bo,Clerk", ["Room|Seats", "Name|Role"]),
        ("Name,Role / Ann,Cook /  / Site,City,Head / HQ,Leeds,Bo / Lab,York,Cy", ["Name|Role", "Site|City|Head"]),
        ("Sales,2024,2025 / Tea,10,20 /  / Costs,2024,2025 / Rent,5,6", ["Sales|2024|2025", "Costs|2024|2025"]),
        ("Room,Seats,,Printer,Pages / Heron,8,,A,100 / Wren,4,,B,200", ["Room|Seats", "Printer|Pages"]),
        ("Name,Role,,Site,City / Ann,Cook,,HQ,Leeds / Bo,Clerk,,Lab,York / Cy,Vet,,,", ["Name|Role", "Site|City"]),
        ("A,B,,C,D / a,1,,c,2 / b,3,,d,4 / ,,,e,5 / E,F,,f,6 / g,7,,h,8", ["A|B", "E|F", "C|D"]),
        # One table each.
        ("Room,Seats / Heron,8 /  / Wren,4 /  / Kite,Pending / Owl,2", ["Room|Seats"]),
        ("Name,Role / Ann,Cook / Bo,Clerk /  / Cy,Vet / Di,Driver", ["Name|Role"]),
        ("Post,From,To / Cook,2001,2004 /  / Vet,2010,2011 / Clerk,2012,2019", ["Post|From|To"]),
        ("Item,2024,2025 / Income / Tea,10,20 /  / Costs / Rent,5,6 / Pay,1,1", ["Item|2024|2025"]),
        ("Key,Value / Owner,Ann / Budget,500 /  / Sponsor,Bo / Limit,20", ["Key|Value"]),
        ("Item,Budget,,Spent,Left / A,5,,2,3 / B,9,,5,4 / C,7,,,", ["Item|Budget|Spent|Left"]),
        (",2025,,,2026, / Depot,In,Out,,In,Out / A,1,2,,3,4 / B,1,2,,3,4", [DEPOTS]),
        (",Basic,Pro / Support,Mail,Phone / Users,5,50 / Price,10,20", ["|Basic|Pro"]),
        ("Name,Team,Pay / Ann,Ops,pending / Bo,Ops,100 / Cy,IT,200", ["Name|Team|Pay"]),
    ],
)
def test_tables_are_told_apart(read, rows, headers):
    assert headers_of(read_csv(read, rows)) == headers


def test_each_table_keeps_its_title_and_each_row_its_place(read):
    layout = read_csv(read, "Rooms,,,Printers, / Room,Seats,,Printer,Pages / Heron,8,,A,100 / Wren,4,,B,200 / Owl,2,,,")
    rooms, printers = layout.tables
    assert [(table.name, table.heading) for table in layout.tables] == [("Rooms", "Rooms"), ("Printers", "Printers")]
    assert (rooms.row_numbers, printers.cells(1)[1][3:]) == ([3, 4, 5], (200, "E4"))
    assert position_at(layout.positions, layout.text.index("B | 200")) == "row 4"


def test_a_repeated_header_is_dropped_and_notes_leave_the_table(read):
    layout = read_csv(read, "Item,Qty / Tea,1 / Item,Qty / Bun,2 /  / Source: the till")
    assert layout.text == "Item | Qty\nTea | 1\nBun | 2\n\nSource: the till"


def test_a_unit_above_the_table_goes_into_the_header(read):
    layout = read_csv(read, "In millions of CHF,,,2023 / ,Sales,Profit,Tax / North,1,2,3 / South,4,5,6")
    assert layout.text.startswith("In millions of CHF 2023 | Sales")
    assert layout.tables[0].columns[1].measure == ("money", "CHF", 10**6)


def test_merged_cells_are_joined_in_the_header_and_repeated_in_the_body():
    top = ["Plan", *spanning("Support", 2)]
    rows = [["Plan", "Mail", "Phone"], spanning("Paid", 3), ["Pro", *spanning("Included", 2)]]
    assert text_of(top, *rows) == "Plan|Support Mail|Support Phone / Paid|| / Pro|Included|Included"


def test_a_first_record_is_not_joined_to_a_merged_header():
    assert text_of([*spanning("Name", 2), "Age"], ["Ann", "Lee", "30"], ["Bo", "Li", "4"]).startswith("Name|Name|Age /")


def test_rows_that_are_marked_as_the_header_are_joined():
    marked = [[TableCell(text, is_header=True) for text in row] for row in (["Staff", "Home"], ["name", "town"])]
    assert text_of(*marked, ["Ann", "Leeds"]) == "Staff name|Home town / Ann|Leeds"


def test_signs_in_cells_of_their_own_join_their_figures():
    assert (
        text_of(
            ["", *spanning("Year ended", 6)],
            ["", *spanning("2024", 3), *spanning("2023", 3)],
            ["Sales", "$", "1,200", "", "$", "900", ""],
            ["Cost", *spanning("(400", 2), ")", *spanning("(300", 2), ")"],
        )
        == "|Year ended 2024|Year ended 2023 / Sales|$1,200|$900 / Cost|(400)|(300)"
    )


def test_links_survive_in_titles_headers_and_cells():
    def linked(text, **options):
        return TableCell(text, [Mark(MarkKind.LINK, 0, len(text), f"/{text}")], **options)

    rows = [["Rates", linked("policy")], ["Grade", linked("Hotel", column_span=2), "", "Meals"]]
    layout = lay_out(table_blocks([*rows, ["Grade", "Town", linked("City"), "Meals"], [linked("A"), "1", "2", "3"]]))
    assert [(layout.text[mark.start : mark.end], mark.target) for mark in layout.marks] == [
        (text, f"/{text}") for text in ("policy", "Hotel", "Hotel", "City", "A")
    ]


def test_a_sparse_table_gives_each_value_its_heading_and_no_empty_cells():
    rows = [Row(0, {column: TableCell(f"Skill {column}" if column else "Name") for column in range(2000)})]
    rows += [Row(line, {0: TableCell(f"P{line}"), line: TableCell("x")}) for line in range(1, 2000)]
    layout = lay_out(block for _, block in sheet_blocks(rows, Hints()))
    assert layout.text == "Name | \n" + "\n".join(f"P{line} | Skill {line}: x" for line in range(1, 2000))


CELLS = st.builds(
    TableCell,
    st.sampled_from(["", "", "", "Tea", "Net", "Tax:", "2024", "2025", "12", "3.5", "$", ")", "kg", "n/a", "Total"]),
    column_span=st.sampled_from([1, 1, 1, 1, 2, 3]),
    is_header=st.sampled_from([False, False, False, True]),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.lists(CELLS, max_size=6), max_size=8))
def test_no_shape_loses_a_word(grid):
    rows = [Row(line, {n: cell for n, cell in enumerate(row) if cell.text}) for line, row in enumerate(grid)]
    for blocks in (table_blocks(grid), [block for _, block in sheet_blocks([r for r in rows if r.cells], Hints())]):
        layout = lay_out(blocks)
        assert not {cell.text for row in grid for cell in row if cell.text not in layout.text}
        assert len(layout.tables) == sum(block.kind == Kind.HEADER_ROW for block in blocks)
