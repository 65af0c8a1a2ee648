import io
import shutil
import subprocess

import docx
import pptx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from knowledge.parsing import Unreadable, libreoffice
from knowledge.text.layout import page_at
from ragsite.operations.demo.files import render_file
from tests.knowledge.parsing.test_formats import EXPECTED, GUIDE
from tests.support.files import archive, compound_file, saved, scan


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


def deck():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plans", "Hire two people\nOpen in Lyon"
    slide.notes_slide.notes_text_frame.text = "Mention the lease."
    return presentation


def test_slides_with_notes_groups_tables_and_charts(read):
    presentation = deck()
    shapes = presentation.slides.add_slide(presentation.slide_layouts[6]).shapes
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["North", "South"]
    figures.add_series("Growth", [0.12, 0.3])
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, Cm(10), Cm(5), Cm(5), figures)
    table = shapes.add_table(2, 2, 0, Cm(5), Cm(8), Cm(2)).table
    for cell, text in zip(table.iter_cells(), ["Site", "Staff", "Lyon", "12"], strict=True):
        cell.text = text
    shapes.add_group_shape().shapes.add_textbox(0, Cm(1), Cm(5), Cm(1)).text = "Drawn last, read first."
    layout = read("a.pptx", saved(presentation)).layout
    assert layout.text.split("\n\n") == [
        *("Plans", "- Hire two people\n- Open in Lyon", "Speaker notes: Mention the lease.", "Slide 2"),
        *("Drawn last, read first.", "Site | Staff\nLyon | 12", "Category | Growth\nNorth | 12%\nSouth | 30%"),
    ]
    assert page_at(layout.page_starts, layout.text.index("Staff")) == 2


def test_a_slide_that_is_only_a_picture_is_recognised_or_reported(read, tmp_path):
    presentation = deck()
    for number, picture in enumerate([scan("The lease ends in March."), scan()]):
        picture.save(tmp_path / f"{number}.png")
        slide = presentation.slides.add_slide(presentation.slide_layouts[6])
        slide.shapes.add_picture(str(tmp_path / f"{number}.png"), 0, 0)
    parsed = read("a.pptx", saved(presentation))
    assert parsed.layout.text.endswith("Slide 2\n\nThe lease ends in March.")
    assert parsed.warnings == ["No text was found in the pictures on slide 3."]


def test_a_word_file_of_pasted_scans_is_recognised(read, tmp_path):
    scan("The lease ends in March.").save(tmp_path / "page.png")
    document = docx.Document()
    document.add_picture(str(tmp_path / "page.png"))
    assert read("a.docx", saved(document)).layout.text == "The lease ends in March."


def test_rich_text(read):
    source = rb"""{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}
{\stylesheet{\s0 Normal;}{\s1 heading 1;}}{\header Confidential\par}{\*\generator Writer;}
\pard\s1 Caf\'e9\par\pard You get {\deleted 20}{\revised 25} days\u8482?{\v draft}.{\footnote\pard A note.}\par
{\f1\'e4\'e0} {\f2\'93\'fa\'96\{} {\field{\*\fldinst HYPERLINK "x"}{\fldrslt link}}{\pict\bin2 }}}\par
{\listtext 1.\tab}First\par\pard\intbl Site\cell Staff\cell\row\pard\intbl Lyon\cell 12\cell\row}"""
    parsed = read("a.doc", source)
    assert (parsed.title, parsed.layout.text.split("\n\n")[1:]) == (
        "Café",
        ["You get 25 days™.", "A note.", "да 日本 link", "1. First", "Site | Staff\nLyon | 12"],
    )


def test_opendocument(read):
    content = """<d xmlns:t="t" xmlns:b="b"><body><t:tracked-changes><t:p>20</t:p></t:tracked-changes>
    <t:h t:outline-level="1">Leave</t:h><t:p>You get<t:s/>25 days.<t:note><t:note-citation>1</t:note-citation>
    <t:note-body><t:p>A note.</t:p></t:note-body></t:note><annotation><t:p>Sure?</t:p></annotation> Enjoy.</t:p>
    <b:table><b:table-row><b:table-cell><t:p>Site</t:p></b:table-cell>
    <b:table-cell b:number-columns-repeated="2"><t:p>Staff</t:p></b:table-cell></b:table-row>
    <b:table-row b:number-rows-repeated="1000000"><b:table-cell/></b:table-row></b:table></body></d>"""
    data = archive({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})
    assert read("a.odt", data).layout.text == "Leave\n\nYou get 25 days. Enjoy.\n\nA note.\n\nSite | Staff | Staff"


def converted(folder, name, content, suffix):
    (folder / name).write_bytes(content)
    profile = f"-env:UserInstallation={folder.as_uri()}/profile"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", suffix, name], cwd=folder, check=True)
    return (folder / name).with_suffix(f".{suffix}").read_bytes()


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
class TestAsLibreOfficeSavesThem:
    @pytest.mark.parametrize("suffix", ["doc", "rtf", "odt", "pdf"])
    def test_documents(self, read, tmp_path, suffix):
        document = docx.Document(io.BytesIO(render_file("a.docx", GUIDE)))
        document.add_paragraph()  # As Word has after a last table. Without it, the DOC gets no table.
        content = converted(tmp_path, "a.docx", saved(document), suffix)
        assert read("upload", content).layout.text == EXPECTED

    def test_old_presentations(self, read, tmp_path):
        text = read("upload", converted(tmp_path, "a.pptx", saved(deck()), "ppt")).layout.text
        assert text == "Plans\n\n- Hire two people\n- Open in Lyon\n\nSpeaker notes: Mention the lease."


def test_without_libreoffice_old_files_say_so(read, monkeypatch):
    monkeypatch.setattr(libreoffice, "PROGRAMS", ())
    with pytest.raises(Unreadable, match=r"needs LibreOffice.*save the file as DOCX"):
        read("a.doc", compound_file({"WordDocument": bytes(20)}))
