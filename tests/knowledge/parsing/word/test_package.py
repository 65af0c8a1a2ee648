import io
import zipfile

import docx
import pytest

from knowledge.parsing import Unreadable
from tests.knowledge.parsing.word.markup import p, parts, row, run, spans, style, table, word
from tests.support.files import archive, saved

DOCUMENT = b"application/vnd.openxmlformats-officedocument.wordprocessingml.document.main"


@pytest.mark.parametrize(
    ("suffix", "content_type"),
    [
        ("docm", b"application/vnd.ms-word.document.macroEnabled.main"),
        ("dotx", DOCUMENT.replace(b".document.", b".template.")),
        ("dotm", b"application/vnd.ms-word.template.macroEnabledTemplate.main"),
    ],
)
def test_macro_files_and_templates_are_read(read, suffix, content_type):
    document = docx.Document()
    document.add_paragraph("Sign here.", "List Number")
    with zipfile.ZipFile(io.BytesIO(saved(document))) as package:
        members = {name: package.read(name).replace(DOCUMENT, content_type) for name in package.namelist()}
    assert read(f"a.{suffix}", archive(members)).layout.text == "1. Sign here."


def test_strict_files_are_read(read):
    members = parts(p("Pay", pStyle="heading1"), p("10", run("3", position="4pt")), styles=style("heading 1"))
    for family in ("wordprocessingml", "officeDocument"):
        old, new = f"http://schemas.openxmlformats.org/{family}/2006/", f"http://purl.oclc.org/ooxml/{family}/"
        members = {name: xml.replace(old, new) for name, xml in members.items()}
    assert spans(read("a.docx", archive(members))) == [("heading", 1, "Pay"), ("paragraph", 0, "10³")]


def test_tables_nest_as_deep_as_xml_may(read):
    content = p("Core")
    for _ in range(80):
        content = table(row("x", content), row("y", "z"))
    assert "Core" in read("a.docx", word(content)).layout.text
    with pytest.raises(Unreadable, match="Word file"):
        read("a.docx", word("<w:sdt>" * 300, p("Core"), "</w:sdt>" * 300))
