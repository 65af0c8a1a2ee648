import datetime
import io
import zipfile

import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Color, Font, PatternFill
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.table import Table, TableStyleInfo
from PIL import Image

from knowledge.text.blocks import Kind
from knowledge.text.layout import position_at
from tests.support.files import archive, saved

STAFF = [["Name", "Salary", "Team"], ["Ann", 91000, "Ops"], ["Bo", 48000, "IT"]]
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def sheet_of(rows=STAFF):
    sheet = openpyxl.Workbook().active
    sheet.title = "Staff"
    for row in rows:
        sheet.append(row)
    return sheet


def rows_of(parsed):
    return parsed.layout.text.removeprefix("Staff\n\n").split("\n")


def with_parts(sheet, parts):
    with zipfile.ZipFile(io.BytesIO(saved(sheet.parent))) as package:
        return archive({name: package.read(name) for name in package.namelist()} | parts)


def relationships(**targets):
    entries = (
        f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def with_drawing(*shapes):
    """Return the workbook with shapes, each as (its corners as column and row, its XML)."""
    anchors = "".join(
        f"<twoCellAnchor><from><col>{left}</col><row>{top}</row></from><to><col>{right}</col><row>{bottom}</row></to>"
        f"{xml}</twoCellAnchor>"
        for (left, top, right, bottom), xml in shapes
    )
    parts = {
        "xl/worksheets/_rels/sheet1.xml.rels": relationships(drawing="../drawing.xml"),
        "xl/drawing.xml": f'<wsDr xmlns:r="{RELATIONSHIPS}">{anchors}</wsDr>',
        "xl/_rels/drawing.xml.rels": relationships(image="logo.png"),
        "xl/logo.png": saved(Image.new("RGB", (40, 20), "red"), "PNG"),
    }
    return with_parts(sheet_of(), parts)


def text_box(text, properties=""):
    return f"<sp><nvSpPr><cNvPr {properties}/></nvSpPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>"


@pytest.mark.parametrize(
    ("hide", "place"),
    [
        (lambda sheet: setattr(sheet.column_dimensions["B"], "hidden", True), "column B of"),
        (lambda sheet: setattr(sheet.column_dimensions["B"], "width", 0.01), "column B of"),
        (lambda sheet: sheet.column_dimensions.group("B", "B", hidden=True), "column B of"),
        (lambda sheet: sheet.row_dimensions.group(2, 2, hidden=True), "row 2 of"),
        (lambda sheet: setattr(sheet.row_dimensions[2], "height", 0.1), "row 2 of"),
        (lambda sheet: setattr(sheet["B2"], "number_format", ";;;"), "invisible text in cell B2 of"),
        (lambda sheet: setattr(sheet["B2"], "number_format", "[White]0"), "invisible text in cell B2 of"),
        (lambda sheet: setattr(sheet["B2"], "font", Font(color="FEFEFE")), "invisible text in cell B2 of"),
        (lambda sheet: setattr(sheet["B2"], "font", Font(color=Color(theme=0))), "invisible text in cell B2 of"),
        (lambda sheet: setattr(sheet["B2"], "font", Font(color=Color(indexed=9))), "invisible text in cell B2 of"),
    ],
)
def test_what_is_hidden_is_left_out_until_it_is_let_in(read, hide, place):
    sheet = sheet_of()
    hide(sheet)
    parsed = read("a.xlsx", saved(sheet.parent))
    assert ("91000" in repr(parsed.layout), "Bo" in parsed.layout.text) == (False, True)
    assert parsed.hidden == [f"{place} the sheet “Staff”"]
    assert "Ann | 91000 | Ops" in read("a.xlsx", saved(sheet.parent), reads_hidden=True).layout.text


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_named_only_if_it_holds_something(read, state):
    workbook = sheet_of().parent
    workbook.create_sheet("Bonus").append(["Ann", 5000])
    workbook["Bonus"].sheet_state = workbook.create_sheet("Empty").sheet_state = state
    parsed = read("a.xlsx", saved(workbook))
    assert ("Bonus" in parsed.layout.text, parsed.hidden) == (False, ["the sheet “Bonus”"])
    assert read("a.xlsx", saved(workbook), reads_hidden=True).layout.text.endswith("Bonus\n\nAnn | 5000")


def test_readers_are_warned_that_a_filter_hides_rows(read):
    sheet = sheet_of()
    sheet.auto_filter.ref = "A1:C3"
    sheet.auto_filter.add_filter_column(2, ["IT"])
    sheet.row_dimensions[2].hidden = True
    parsed = read("a.xlsx", saved(sheet.parent))
    assert (rows_of(parsed)[1:], parsed.hidden) == (["Bo | 48000 | IT"], ["row 2 of the sheet “Staff”, by a filter"])
    assert parsed.warnings == ["A filter hides rows of the sheet “Staff”, so counts and totals may be incomplete."]
    assert read("a.xlsx", saved(sheet.parent), reads_hidden=True).warnings == []


def test_text_that_can_be_seen_is_not_taken_for_hidden(read):
    sheet = sheet_of([*STAFF, ["Cy", 0, "HR"]])
    for cell in ("A1", "A2", "A3", "C2"):
        sheet[cell].font = Font(color="FFFFFF")
    sheet.add_table(Table(displayName="T", ref="A1:C4", tableStyleInfo=TableStyleInfo("TableStyleMedium2")))
    sheet["A2"].fill = PatternFill("solid", Color(theme=0, tint=-0.5))
    sheet["C2"].fill = PatternFill("darkGrid")
    sheet.conditional_formatting.add("A3", FormulaRule(["TRUE"], fill=PatternFill(bgColor="FF0000")))
    sheet["B4"].number_format = "0;-0;;@"
    sheet.column_dimensions["E"].hidden = True
    parsed = read("a.xlsx", saved(sheet.parent))
    assert rows_of(parsed) == ["Name | Salary | Team", "Ann | 91000 | Ops", "Bo | 48000 | IT", "Cy |  | HR"]
    assert parsed.hidden == []


def test_black_on_black_and_cells_under_a_black_box_are_never_read(read):
    sheet = sheet_of()
    sheet["B2"].fill, sheet["B2"].hyperlink = PatternFill("solid", "000000"), "https://example.org/91000"
    box = '<sp><spPr><prstGeom prst="rect"/><solidFill><srgbClr val="000000"/></solidFill></spPr></sp>'
    for data in (saved(sheet.parent), with_drawing(((1, 1, 2, 2), box))):
        parsed = read("a.xlsx", data, reads_hidden=True)
        assert rows_of(parsed)[1:] == ["Ann | [redacted] | Ops", "Bo | 48000 | IT"]
        assert ("91000" in repr(parsed.layout), parsed.covered) == (False, ["cell B2 of the sheet “Staff”"])


def test_formatting_is_spelled_out(read):
    struck, raised = InlineFont(strike=True), InlineFont(vertAlign="superscript")
    sheet = sheet_of([["Item", "Value"], ["Old", 9], ["Done", "ü"]])
    sheet.append([CellRichText("was", TextBlock(struck, "5"), "25"), CellRichText("10", TextBlock(raised, "3"))])
    sheet["A2"].font = sheet["B2"].font = Font(strike=True)
    sheet["B3"].font, sheet["A3"].comment = Font(name="Wingdings"), openpyxl.comments.Comment("Sure?", "Bo")
    parsed = read("a.xlsx", saved(sheet.parent))
    assert rows_of(parsed) == ["Item | Value", "Done | ✓", "was 25 | 10³"]
    assert parsed.warnings == ["Text that is struck out was left out."]


def test_links_become_marks(read):
    sheet = sheet_of()
    sheet["A2"].hyperlink = "https://example.org/ann"
    sheet["A3"].hyperlink = openpyxl.worksheet.hyperlink.Hyperlink("A3", location="'Staff'!A1")
    layout = read("a.xlsx", saved(sheet.parent)).layout
    assert [(mark.kind, layout.text[mark.start : mark.end], mark.target) for mark in layout.marks] == [
        ("anchor", "", "Staff"),
        ("link", "Ann", "https://example.org/ann"),
        ("link", "Bo", "#Staff"),
    ]


def test_pictures_and_text_boxes_follow_the_table_beside_them(read):
    picture = '<pic><nvPicPr><cNvPr descr="Logo"/></nvPicPr><blip r:embed="image"/><srcRect r="50000"/></pic>'
    shapes = text_box("Paid monthly"), text_box("Secret", 'hidden="1"'), picture
    parsed = read("a.xlsx", with_drawing(*(((4, 1, 6, 2), shape) for shape in shapes)))
    assert parsed.layout.text.endswith("Bo | 48000 | IT\n\nPaid monthly")
    assert [span.label for span in parsed.layout.spans if span.kind == Kind.PICTURE] == ["Logo"]
    assert [picture.width for picture in parsed.pictures.values()] == [20]
    assert parsed.hidden == ["a shape or a picture on the sheet “Staff”"]


def test_check_boxes_stand_in_their_cells(read):
    shapes = "".join(
        f'<shape><textbox>Signed</textbox><ClientData ObjectType="Checkbox"><Anchor>3,2,{top}</Anchor>{state}'
        "</ClientData></shape>"
        for top, state in (("0,18,4,0,2,1", "<Checked>1</Checked>"), ("2,0,4,0,3,0", ""))
    )
    parts = {"xl/worksheets/_rels/sheet1.xml.rels": relationships(vmlDrawing="/v.vml"), "v.vml": f"<xml>{shapes}</xml>"}
    parsed = read("a.xlsx", with_parts(sheet_of(), parts))
    assert rows_of(parsed)[1:] == ["Ann | 91000 | Ops | ☒ Signed", "Bo | 48000 | IT | ☐ Signed"]


def test_a_chart_gives_its_title_and_a_warning(read):
    sheet, chart = sheet_of(), BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 3))
    chart.title = "Pay by person"
    sheet.add_chart(chart, "A6")
    parsed = read("a.xlsx", saved(sheet.parent))
    assert (rows_of(parsed)[-1], parsed.warnings[0][:31]) == ("Pay by person", "Charts on the sheet “Staff” wer")


def test_merged_cells_give_full_headers_and_rows_that_stand_alone(read):
    rows = [
        [None, "2025", None, "2026"],
        ["Depot", "In", "Out", "In", "Out"],
        ["North", 1, 2, 3, 4],
        [None, None, 6, 7, 8],
    ]
    sheet = sheet_of(rows)
    for area in ("B1:C1", "D1:E1", "A3:A4", "B3:B4"):
        sheet.merge_cells(area)
    layout = read("a.xlsx", saved(sheet.parent)).layout
    (table,) = layout.tables
    assert layout.text.endswith(
        "Depot | 2025 In | 2025 Out | 2026 In | 2026 Out\nNorth | 1 | 2 | 3 | 4\nNorth | 1 | 6 | 7 | 8"
    )
    assert (table.sheet, table.row_numbers, table.columns[1].repeats) == ("Staff", [3, 4], [1])
    assert position_at(layout.positions, table.row_starts[1]) == "Staff, row 4"
    sheet.column_dimensions["B"].hidden = True
    assert rows_of(read("a.xlsx", saved(sheet.parent)))[0] == "Depot | 2025 Out | 2026 In | 2026 Out"


def test_defined_tables_and_bold_headers_set_tables_apart(read):
    rows = [["Name", "Role", "Site", "City"], ["Ann", "Cook", "HQ", "Leeds"], ["Bo", "Vet", "Lab", "York"]]
    defined, bold = sheet_of(rows), sheet_of([row[:2] for row in rows] + [[]] + [row[2:] for row in rows])
    defined.add_table(Table(displayName="People", ref="A1:B3"))
    defined.add_table(Table(displayName="Sites", ref="C1:D3"))
    for cell in (*bold[1], *bold[5]):
        cell.font = Font(bold=True)
    for sheet in (defined, bold):
        text = read("a.xlsx", saved(sheet.parent)).layout.text
        assert text == "Staff\n\nName | Role\nAnn | Cook\nBo | Vet\n\nSite | City\nHQ | Leeds\nLab | York"


def test_stored_values_are_kept_in_a_template_that_counts_from_1904(read):
    sheet = sheet_of([["Due", "Rise"], [datetime.date(2026, 3, 4), 0.07512]])
    sheet["A2"].number_format, sheet["B2"].number_format = "dd/mm/yy", "0.0%"
    sheet.parent.epoch, sheet.parent.template = CALENDAR_MAC_1904, True
    parsed = read("a.xltx", saved(sheet.parent))
    assert rows_of(parsed)[1] == "04/03/26 | 7.5%"
    assert [cell[3:] for cell in parsed.layout.tables[0].cells(0)] == [("2026-03-04", "A2"), (0.07512, "B2")]


def test_the_old_format_hides_and_spells_the_same(read):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Staff")
    styles = ["", "font: colour white", "font: struck_out on", "pattern: pattern solid, fore_colour black", ""]
    for row, style in enumerate(styles):
        sheet.write(row, 0, f"P{row}")
        sheet.write(row, 1, "Pay" if row == 0 else 91000, xlwt.easyxf(style))
        sheet.write(row, 2, "Secret")
    sheet.write_rich_text(5, 0, ["10", ("3", xlwt.easyfont("escapement superscript"))])
    sheet.write(5, 1, 91000, xlwt.easyxf(num_format_str=";;;"))
    sheet.write(6, 0, "P6")
    sheet.write(6, 1, 7)
    sheet.col(2).hidden = sheet.row(4).hidden = True
    parsed = read("a.xls", saved(workbook))
    assert rows_of(parsed) == ["P0 | Pay", "P1 | ", "P2 | ", "P3 | [redacted]", "10³ | ", "P6 | 7"]
    assert [place.removesuffix(" of the sheet “Staff”") for place in parsed.hidden + parsed.covered] == [
        *("column C", "row 5", "invisible text in cells B2, B6", "cell B4")
    ]
