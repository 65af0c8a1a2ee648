import datetime
import io

import docx
import openpyxl
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls


def saved(document):
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_with(paragraph):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{paragraph}</w:p>"))
    return document


def test_tracked_changes_read_as_accepted(read):
    changes = f"<w:del><w:r><w:delText>20</w:delText></w:r></w:del><w:ins>{run('25')}</w:ins>"
    control = f"<w:sdt><w:sdtPr/><w:sdtContent>{run(' days')}</w:sdtContent></w:sdt>"
    hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>draft</w:t></w:r>"
    document = word_with(run("You get ") + changes + control + hidden + run("."))
    assert read("a.docx", saved(document)).layout.text == "You get 25 days."


def test_text_boxes_and_footnotes_follow_their_paragraph(read):
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('In a box.')}</w:p></w:txbxContent></w:pict></w:r>"
    document = word_with(run("Main text.") + '<w:r><w:footnoteReference w:id="2"/></w:r>' + box)
    notes = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="2"><w:p>{run("A note.")}</w:p></w:footnote></w:footnotes>'
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert read("a.docx", saved(document)).layout.text == "Main text.\n\nIn a box.\n\nA note."


def test_cells_read_as_displayed_on_every_visible_sheet(read):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Rates"
    for row in (["Rates for the year"], [], ["Region", "Rise", "Fee", "From"]):
        sheet.append([None, *row])
    sheet.append([None, "NA", 0.075, 1234.5, datetime.date(2026, 3, 4)])
    sheet["C4"].number_format, sheet["D4"].number_format = "0.0%", '"€"#,##0.00'
    sheet["E4"].number_format = "mm-dd-yy"
    workbook.create_sheet("Notes").append(["Reviewed yearly."])
    workbook.create_sheet("Scratch").sheet_state = "hidden"
    parsed = read("a.xlsx", saved(workbook))
    assert parsed.layout.text == (
        "Rates\n\nRates for the year\n\nRegion | Rise | Fee | From\nNA | 7.5% | €1,234.50 | 2026-03-04"
        "\n\nNotes\n\nReviewed yearly."
    )
    assert parsed.warnings == ["The hidden sheet “Scratch” was left out."]
