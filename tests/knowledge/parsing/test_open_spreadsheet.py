import pytest
from PIL import Image

from knowledge.parsing import Unreadable
from tests.support.files import archive, saved

STYLES = """
<style name="off" family="table"><table-properties display="false"/></style>
<style name="flat" family="table-row"><table-row-properties row-height="0cm"/></style>
<style name="white" family="table-cell"><text-properties color="#ffffff"/></style>
<style name="heir" family="table-cell" parent-style-name="white"/>
<style name="dark" family="table-cell"><table-cell-properties background-color="#000000"/></style>
<style name="black" family="table-cell" parent-style-name="dark"><text-properties color="#000000"/></style>
<number-style name="nothing"><text/></number-style>
<style name="blank" family="table-cell" data-style-name="nothing"/>
<style name="struck" family="text"><text-properties text-line-through-style="solid"/></style>
<style name="raised" family="text"><text-properties text-position="super 58%"/></style>
<style name="bar" family="graphic"><graphic-properties fill="solid" fill-color="#000000"/></style>"""


def cell(text, attributes="", shapes=""):
    return f"<table-cell {attributes}>{shapes}<p>{text}</p></table-cell>"


def row(*cells, attributes=""):
    inner = "".join(each if each.startswith(("<table-cell", "<covered")) else cell(each) for each in cells)
    return f"<table-row {attributes}>{inner}</table-row>"


def ods(*parts, more="", kind="spreadsheet"):
    content = (
        f'<d xmlns="urn:example"><automatic-styles>{STYLES}</automatic-styles><body><spreadsheet>'
        f'<table name="Staff">{"".join(parts)}</table>{more}</spreadsheet></body></d>'
    )
    logo = saved(Image.new("RGB", (40, 20), "red"), "PNG")
    return archive({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content, "a.png": logo})


def staff(salary=None, columns="", attributes="", more=""):
    rows = row("Name", "Pay"), row("Ann", salary or "91000", attributes=attributes), row("Bo", "480")
    return ods(columns, *rows, more=more)


@pytest.mark.parametrize(
    ("data", "place"),
    [
        (staff(columns='<table-column/><table-column visibility="collapse"/>'), "column B"),
        (staff(attributes='visibility="collapse"'), "row 2"),
        (staff(attributes='visibility="filter"'), "by a filter"),
        (staff(attributes='style-name="flat"'), "row 2"),
        (staff(cell("91000", 'style-name="heir"')), "cell B2"),
        (staff(cell("91000", 'style-name="blank"')), "cell B2"),
        (staff(cell("", 'value-type="float" value="91000"')), "cell B2"),
        (staff(columns='<table-column/><table-column default-cell-style-name="white"/>'), "cells B1, B2, B3"),
        (staff("1", more=f'<table name="Bonus" style-name="off">{row("91000")}</table>'), "the sheet “Bonus”"),
        (
            ods(
                row(cell("Ann", 'number-columns-spanned="2"'), "<covered-table-cell><p>91000</p></covered-table-cell>")
            ),
            "B1",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_hidden_is_left_out_until_it_is_let_in(read, data, place):
    parsed = read("a.ods", data)
    assert ("91000" in repr(parsed.layout), [place in each for each in parsed.hidden]) == (False, [True])
    assert "91000" in read("a.ods", data, reads_hidden=True).layout.text


@pytest.mark.parametrize(
    ("salary", "shown"),
    [
        (cell("91000", 'style-name="black"'), "[redacted]"),
        (cell("91000", shapes='<rect style-name="bar" x="0cm" y="0cm" width="2.2cm" height="0.45cm"/>'), "[redacted]"),
        (cell("91000", 'style-name="dark"'), "91000"),  # An automatic colour turns white.
        ('<span style-name="struck">5</span>25 m<span style-name="raised">2</span>', "25 m²"),
        (cell("1", shapes="<annotation><p>Sure?</p></annotation>"), "1"),
        ('<table-cell value-type="percentage" value="0.075"/>', "7.50%"),
    ],
)
def test_a_cell_reads_as_it_is_shown(read, salary, shown):
    assert read("a.ods", staff(salary)).layout.text == f"Staff\n\nName | Pay\nAnn | {shown}\nBo | 480"


def test_a_template_keeps_its_values_links_and_places(read):
    data = ods(
        row("<table-cell/>", attributes='number-rows-repeated="3"'),
        row("Who", "Due", "Fee"),
        row(
            '<a href="https://example.org">Ann</a>',
            cell("01/02/26", 'value-type="date" date-value="2026-02-01"'),
            cell("1.234 €", 'value-type="currency" value="1234.2"'),
            '<table-cell number-columns-repeated="16381"/>',
            attributes='number-rows-repeated="2"',
        ),
        row("<table-cell/>", attributes='number-rows-repeated="1048570"'),
        kind="spreadsheet-template",
    )
    layout = read("a.ots", data).layout
    assert [cell[2:] for cell in layout.tables[0].cells(1)[1:]] == [
        (("date", "", 1), "2026-02-01", "B6"),
        (("money", "EUR", 1), 1234.2, "C6"),
    ]
    assert [layout.text[mark.start : mark.end] for mark in layout.marks if mark.kind == "link"] == ["Ann", "Ann"]


def test_check_boxes_text_boxes_and_pictures(read):
    forms = '<forms><form><checkbox id="c" label="Paid" current-state="checked"/></form></forms>'
    shapes = (
        '<control control="c"/><frame><text-box><p>Monthly</p></text-box></frame><frame><image href="a.png"/></frame>'
    )
    parsed = read("a.ods", staff(f"<table-cell>{shapes}</table-cell>", columns=forms))
    assert parsed.layout.text == "Staff\n\nName | Pay\nAnn | ☒ Paid\nBo | 480\n\nMonthly"
    assert len(parsed.pictures) == 1


def test_a_cell_that_is_repeated_over_the_whole_sheet_is_refused(read):
    data = ods(row(cell("x", 'number-columns-repeated="16384"'), attributes='number-rows-repeated="1048576"'))
    with pytest.raises(Unreadable, match="unpacks to more than"):
        read("a.ods", data)
