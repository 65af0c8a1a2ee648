"""Files within files: their places, their pictures and their warnings."""

import json
from email.message import EmailMessage

import pytest
from PIL import Image

from knowledge.parsing import picture
from knowledge.parsing.mail import messages
from knowledge.text.blocks import Block, Kind
from ragsite.errors import SetupError
from tests.support.files import drawn, lines, saved, scan

BLANK = saved(Image.new("RGB", (40, 30), "teal"), "PNG")


def with_attachments(files, text="See these."):
    mail = EmailMessage()
    mail["Subject"], mail["MIME-Version"] = "Plans", "1.0"
    mail.set_content(text)
    for name, data in files.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return bytes(mail)


def with_inline_pictures(markup, **pictures):
    mail = EmailMessage()
    mail.set_content(markup, subtype="html")
    for name, data in pictures.items():
        mail.add_related(data, "image", "png", cid=f"<{name}@mail>")
    return bytes(mail)


def structure(parsed):
    return [parsed.layout.text[span.start : span.end] or span.kind for span in parsed.layout.spans]


def test_a_position_names_the_attachment_and_ends_with_it(read):
    files = {
        "call.vtt": b"WEBVTT\n\n00:07.000 --> 00:09.000\n<v Ana>Agreed.",
        "terms.pdf": drawn(lines("Pay in May."), lines("Or in June.")),
        "steps.md": b"# Steps\n\n- Open\n  - the lid",
    }
    layout = read("a.eml", with_attachments(files)).layout
    assert [position for _, position in layout.positions] == [
        *("call.vtt", "call.vtt, 0:07, Ana", "terms.pdf", "terms.pdf, page 1", "terms.pdf, page 2", "steps.md"),
    ]
    assert [span.level for span in layout.spans[-4:]] == [1, 3, 0, 1]


def test_hidden_places_and_warnings_name_the_attachment(read):
    cells = [
        {"cell_type": "raw", "source": "Pay", "metadata": {"tags": ["remove-cell"]}},
        {"cell_type": "raw", "source": "Open"},
    ]
    files = {"pay.ipynb": json.dumps({"cells": cells}).encode(), "menu.txt": "Die Größe der Büros".encode("cp1252")}
    parsed = read("a.eml", with_attachments(files))
    assert parsed.hidden == ["the source of cell 1, in the attachment “pay.ipynb”"]
    assert parsed.warnings == [
        "In “menu.txt”: The text is not valid UTF-8, and was read as cp1252; check that it looks right."
    ]


def test_an_attached_picture_without_words_is_kept(read):
    parsed = read("a.eml", with_attachments({"site.png": BLANK}))
    assert structure(parsed) == ["Plans", "See these.", "Attachment: site.png", Kind.PICTURE]
    assert (len(parsed.pictures), parsed.warnings) == (1, [])


def test_inline_pictures_stand_in_their_place_with_their_words(read):
    notice = saved(scan("The loading bay is closed on Friday.").crop((150, 320, 950, 440)), "BMP")
    markup = '<p>Before</p><img src="cid:a%40mail"><p>Between</p><img src="cid:b@mail"><p>After</p>'
    parsed = read("a.eml", with_inline_pictures(markup, a=BLANK, b=notice))
    assert structure(parsed) == [
        *("Before", Kind.PICTURE, "Between", Kind.PICTURE, "The loading bay is closed on Friday.", "After"),
    ]
    assert (len(parsed.pictures), parsed.warnings) == (2, [])


def test_an_inline_picture_that_the_body_hides_is_not_shown_after_it(read):
    parsed = read("a.eml", with_inline_pictures('<p>Hello</p><p hidden><img src="cid:a@mail"></p>', a=BLANK))
    assert (structure(parsed), parsed.pictures) == (["Hello"], {})


@pytest.mark.parametrize("is_inline", [True, False])
def test_pictures_that_cannot_be_read_for_want_of_ocr_get_one_warning(read, monkeypatch, caplog, is_inline):
    def fail(path, context):
        raise SetupError("The folder /srv/cache cannot be made.")

    monkeypatch.setattr(picture, "read", fail)
    first, second = (saved(Image.new("RGB", (90, 90), colour), "BMP") for colour in ("red", "blue"))
    data = with_inline_pictures("Hello", a=first, b=second) if is_inline else with_attachments({"a.bmp": first})
    parsed = read("a.eml", data)
    [warning] = parsed.warnings
    assert warning.endswith("any words in pictures were not read; the server's log says why.")
    assert len(parsed.pictures) == 1 + is_inline
    assert "/srv/cache" in caplog.text


@pytest.mark.parametrize(("size", "expected"), [((600, 40), ["Room 4"]), ((200, 60), [])])
def test_a_picture_of_few_bytes_is_recognised_unless_it_is_as_small_as_a_logo(read, monkeypatch, size, expected):
    monkeypatch.setattr(messages, "text_in_picture", lambda data, context: [Block(Kind.PARAGRAPH, "Room 4")])
    data = with_inline_pictures('<p>Go to</p><img src="cid:a@mail">', a=saved(Image.new("L", size), "PNG"))
    assert structure(read("a.eml", data)) == ["Go to", Kind.PICTURE, *expected]
