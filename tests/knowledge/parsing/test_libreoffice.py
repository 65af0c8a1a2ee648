import io
import shutil

import docx
import pytest

from knowledge.parsing import Unreadable, libreoffice
from ragsite.operations.demo.files import render_file
from tests.knowledge.parsing.test_formats import EXPECTED, GUIDE
from tests.knowledge.parsing.test_powerpoint import WHITE, deck, text_box
from tests.support.files import compound_file, converted, saved


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
class TestAsLibreOfficeSavesThem:
    @pytest.mark.parametrize("suffix", ["doc", "rtf", "odt", "pdf"])
    def test_documents(self, read, tmp_path, suffix):
        document = docx.Document(io.BytesIO(render_file("a.docx", GUIDE)))
        document.add_paragraph()  # As Word has after a last table. Without it, the DOC gets no table.
        content = converted(tmp_path, "a.docx", saved(document), suffix)
        assert read("upload", content).layout.text == EXPECTED

    @pytest.mark.parametrize("suffix", ["ppt", "odp"])
    def test_presentations(self, read, tmp_path, suffix):
        presentation = deck()
        text_box(presentation.slides[0], "White", WHITE)
        skipped = presentation.slides.add_slide(presentation.slide_layouts[5])
        skipped.shapes.title.text = "Skipped"
        skipped.element.set("show", "0")
        parsed = read("upload", converted(tmp_path, "a.pptx", saved(presentation), suffix))
        assert parsed.layout.text == "Plans\n\n- Hire two people\n- Open in Lyon"
        assert parsed.hidden == [
            *("text in the colour of its background on slide 1", "speaker notes on slide 1", "hidden slide 2")
        ]


def test_without_libreoffice_old_files_say_so(read, monkeypatch):
    monkeypatch.setattr(libreoffice, "PROGRAMS", ())
    with pytest.raises(Unreadable, match=r"needs LibreOffice.*save the file as DOCX"):
        read("a.doc", compound_file({"WordDocument": bytes(20)}))
