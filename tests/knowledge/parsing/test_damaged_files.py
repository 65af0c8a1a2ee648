"""Whatever the damage, a file is read or refused, and the messages are for people."""

import io
import json
import re
import zipfile
from email.message import EmailMessage

import openpyxl
import pptx
import pytest

from knowledge.parsing import Unreadable
from ragsite.operations.demo.files import render_file
from tests.knowledge.parsing.test_outlook import properties
from tests.support.files import archive, compound_file, saved

FOR_PROGRAMMERS = re.compile(r"[<>{}\[\]\\_]|/\w+/|\b0x|\bb'|[a-z]Error|\bNone\b")
TEXT = "# Guide\n\nClean the gauge every month.\n"


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Tea", 2])
    return saved(book)


def slides():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Guide"
    return saved(deck)


def mail():
    message = EmailMessage()
    message["Subject"] = "Café"
    message.set_content(TEXT)
    message.add_attachment(archive({"word/document.xml": "<"}), "application", "zip", filename="a.docx")
    return bytes(message)


MAKERS = {
    "pdf": lambda: render_file("a.pdf", TEXT),
    "docx": lambda: render_file("a.docx", TEXT),
    "xlsx": workbook,
    "pptx": slides,
    "odt": lambda: archive({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": "<a>Guide</a>"}),
    "epub": lambda: archive({"META-INF/container.xml": "<container/>"}),
    "xls": lambda: compound_file({"Workbook": b"\x09\x08" + bytes(60)}),
    "zip": lambda: archive({"a.md": TEXT, "b.zip": archive({"c.md": TEXT})}),
    "eml": mail,
    "mbox": lambda: (b"From a@b.org Mon Mar  2 09:15:00 2026\n" + mail()) * 2,
    "msg": lambda: compound_file(properties(32, {0x37: "Guide", 0x1000: TEXT})),
    "rtf": lambda: rb"{\rtf1\ansi Caf\'e9 {\b guide}\par}",
    "vtt": lambda: b"WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana>Clean it.\n",
    "ipynb": lambda: json.dumps({"cells": [{"cell_type": "markdown", "source": TEXT}]}).encode(),
    "svg": lambda: b'<svg xmlns="http://www.w3.org/2000/svg"><text>Guide</text></svg>',
}


def damaged(data):
    for fifths in range(5):
        place = len(data) * fifths // 5
        yield data[:place]
        yield data[: place + 8] + b"\xff\x00<" + data[place + 11 :]
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            parts = {name: package.read(name) for name in package.namelist()}
        for name in list(parts)[:6]:
            yield archive(parts | {name: parts[name][:-9]})


@pytest.mark.parametrize("suffix", MAKERS)
def test_no_message_holds_a_repr_or_a_path(read, suffix):
    messages = []
    for data in damaged(MAKERS[suffix]()):
        try:
            messages += read(f"a.{suffix}", data).warnings
        except Unreadable as error:
            messages.append(str(error))
    assert messages
    assert [message for message in messages if FOR_PROGRAMMERS.search(message)] == []


def test_a_librarys_words_are_neither_shown_nor_logged(read, caplog):
    with pytest.raises(Unreadable) as refusal:
        read("a.svg", b"<svg><salary></svg>")
    assert str(refusal.value).startswith("This SVG file is damaged and cannot be read; save it again")
    assert "XMLSyntaxError" in caplog.text
    assert "salary" not in caplog.text + str(refusal.value)


def test_a_file_that_is_too_deep_for_its_reader_is_not_called_damaged(read):
    with pytest.raises(Unreadable, match="nests its parts too deeply"):
        read("a.ipynb", b'{"cells": ' + b"[" * 100_000)
