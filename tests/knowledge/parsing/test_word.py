import docx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.support.files import saved, scan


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


def test_a_word_file_of_pasted_scans_is_recognised(read, tmp_path):
    scan("The lease ends in March.").save(tmp_path / "page.png")
    document = docx.Document()
    document.add_picture(str(tmp_path / "page.png"))
    assert read("a.docx", saved(document)).layout.text == "The lease ends in March."
