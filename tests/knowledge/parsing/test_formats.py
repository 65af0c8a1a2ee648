"""What holds for every format."""

import pytest

from knowledge.parsing import Context, Unreadable, reading
from knowledge.parsing.formats import detect_format
from knowledge.text.blocks import Kind
from ragsite.operations.demo.files import render_file
from tests.support.files import archive, compound_file

GUIDE = """# Service guide

## Care

Clean the gauge – gently – every three months, and the café’s too.

1. Open the lid.
2. Rinse the cup.

## Codes

| Code | Meaning |
|---|---|
| E-101 | Battery is low |
| E-204 | Sensor is stuck |
"""
EXPECTED = """Service guide

Care

Clean the gauge – gently – every three months, and the café’s too.

1. Open the lid.
2. Rinse the cup.

Codes

Code | Meaning
E-101 | Battery is low
E-204 | Sensor is stuck"""


@pytest.mark.parametrize("suffix", ["pdf", "docx", "html", "md"])
def test_every_format_gives_the_same_text_and_structure(read, suffix):
    parsed = read(f"guide.{suffix}", GUIDE)
    assert (parsed.title, parsed.layout.text) == ("Service guide", EXPECTED)
    headings = [EXPECTED[span.start : span.end] for span in parsed.layout.spans if span.kind == Kind.HEADING]
    assert headings == ["Service guide", "Care", "Codes"]


@pytest.mark.parametrize(("real", "named"), [("a.pdf", "a.docx"), ("a.docx", "a.txt"), ("a.html", "a.pdf")])
def test_the_content_decides_the_format(read, real, named):
    assert read(named, render_file(real, GUIDE)).layout.text == EXPECTED


def test_controls_that_the_database_rejects_are_dropped(read):
    data = b"The total\x00 of all the orders that were placed this year is \x1b[32m12\x1b[0m.\r\n"
    assert read("note.txt", data).layout.text == "The total of all the orders that were placed this year is 12."


def test_wrapped_lines_are_joined_and_short_ones_kept(read):
    wrapped = b"The office is open from seven in the morning until eight in\r\nthe evening.\r\n\r\nAna\r\nRoom 4"
    assert read("a.txt", wrapped).layout.text == (
        "The office is open from seven in the morning until eight in the evening.\n\nAna\nRoom 4"
    )


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", b" \n\t\n", "no text"),
        ("a.html", b"<html><script>x()</script></html>", "no text"),
        ("a.pdf", b"%PDF-1.7 and nothing more", "damaged"),
        ("a.docx", render_file("a.docx", GUIDE)[:2000], "damaged"),
        ("a.docx", archive({"word/document.xml": "<broken"}), "damaged"),
        ("a.docx", compound_file({"EncryptedPackage": b"x"}), "password"),
        ("a.doc", compound_file({"WordDocument": bytes(11) + b"\x01"}), "password"),
        (
            "a.ppt",
            compound_file({"PowerPoint Document": b"x", "Current User": bytes(12) + b"\xdf\xc4\xd1\xf3"}),
            "password",
        ),
        ("a.doc", compound_file({"WordDocument": bytes(20)})[:600], "damaged"),
        (
            "a.odt",
            archive(
                {"mimetype": "application/vnd.oasis.opendocument.text", "META-INF/manifest.xml": "encryption-data"}
            ),
            "password",
        ),
        ("a.eml", b"MIME-Version: 1.0\nContent-Type: application/pkcs7-mime\n\nMIAG", "encrypted"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(100), "damaged"),
        ("a.txt", bytes(range(256)) * 8, "cannot read"),
        ("a.xlsb", archive({"[Content_Types].xml": "", "xl/workbook.bin": ""}), r"\(XLSB\).*save it as XLSX"),
    ],
    ids=range(14),
)
def test_an_error_names_its_cause(read, name, content, reason):
    with pytest.raises(Unreadable, match=reason):
        read(name, content)


def test_a_package_that_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(Unreadable, match="unpacks to more than 1 MB"):
        read("a.docx", archive({"word/document.xml": " " * 2**21}))


OFFICE = "openxmlformats-officedocument"


@pytest.mark.parametrize(
    ("part", "content_type", "module", "media_type"),
    [
        ("word/document", "ms-word.document.macroEnabled", "word", "ms-word.document.macroEnabled.12"),
        ("word/document", "ms-word.template.macroEnabledTemplate", "word", "ms-word.template.macroEnabled.12"),
        ("word/document", f"{OFFICE}.wordprocessingml.template", "word", f"{OFFICE}.wordprocessingml.template"),
        ("xl/workbook", "ms-excel.sheet.macroEnabled", "excel", "ms-excel.sheet.macroEnabled.12"),
        ("xl/workbook", f"{OFFICE}.spreadsheetml.sheet", "excel", f"{OFFICE}.spreadsheetml.sheet"),
        ("ppt/presentation", f"{OFFICE}.presentationml.slideshow", "powerpoint", f"{OFFICE}.presentationml.slideshow"),
    ],
)
def test_the_variants_of_office_formats(tmp_path, part, content_type, module, media_type):
    types = f'<Types><Override PartName="/{part}.xml" ContentType="application/vnd.{content_type}.main+xml"/></Types>'
    (tmp_path / "upload").write_bytes(archive({"[Content_Types].xml": types, f"{part}.xml": ""}))
    found = detect_format(tmp_path / "upload", "upload", Context())
    assert (found.module, found.media_type) == (module, f"application/vnd.{media_type}")
