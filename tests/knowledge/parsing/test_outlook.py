import struct

import compressed_rtf
import pytest
from PIL import Image

from knowledge.parsing import Context
from knowledge.parsing.mail import outlook
from knowledge.text.blocks import Kind
from tests.support.files import compound_file, saved


def properties(header, values):
    streams, table = {}, bytes(header)
    for number, value in values.items():
        kind, data = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
        streams[f"__substg1.0_{number:04X}{kind:04X}"] = data
        table += struct.pack("<HHIQ", kind, number, 6, len(data))
    return streams | {"__properties_version1.0": table}


def test_an_outlook_message(read):
    content = properties(32, {0x37: "Café budget", 0x1000: "The budget is €900.", 0x42: "Zoë Roy", 0xE04: "Bo"}) | {
        "__attach_version1.0_#00000000": properties(8, {0x3707: "fees.csv", 0x3701: b"Item;Fee\nTea;2"}),
        "__attach_version1.0_#00000001": properties(8, {0x3707: "Meeting"}),
    }
    parsed = read("upload", compound_file(content))
    assert parsed.layout.text == (
        "Café budget\n\nFrom: Zoë Roy\nTo: Bo\n\nThe budget is €900.\n\nAttachment: fees.csv\n\nItem | Fee\nTea | 2"
    )
    assert "“Meeting” is a link or an embedded object" in parsed.warnings[0]


@pytest.mark.parametrize("html", ["<p>The café’s budget", "<p>The café’s budget".encode()])
def test_an_outlook_message_with_an_html_body(read, html):
    content = properties(32, {0x37: "Budget", 0x1013: html})
    assert read("upload", compound_file(content)).layout.text == "Budget\n\nThe café’s budget"


def test_a_body_that_is_only_rich_text(read):
    body = compressed_rtf.compress(rb"{\rtf1\ansi\ansicpg1252 The caf\'e9 is shut.\par}")
    parsed = read("upload", compound_file(properties(32, {0x37: "Hours", 0x1009: body})))
    assert (parsed.layout.text, parsed.warnings) == ("Hours\n\nThe café is shut.", [])


def test_html_that_is_wrapped_in_rich_text(read):
    body = compressed_rtf.compress(
        rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}}"
        rb"{\*\htmltag64 <h1>}\htmlrtf {\b\f1 Bold\htmlrtf0 "
        rb"\'c4\'e0 \u8364?5 <net>\htmlrtf }\htmlrtf0 {\*\htmltag72 </h1>}"
        rb'{\*\mhtmltag84 <img src="other">}{\*\htmltag84 <img src="cid:map">}{\*\htmltag64 <p>}Go.}'
    )
    picture = properties(8, {0x3707: "map.png", 0x3712: "map", 0x3701: saved(Image.new("RGB", (40, 30)), "PNG")})
    content = properties(32, {0x1009: body, 0x1000: "Plain."}) | {"__attach_version1.0_#00000000": picture}
    layout = read("upload", compound_file(content)).layout
    assert layout.text == "Да €5 <net>\n\nGo."
    assert [span.kind for span in layout.spans] == [Kind.HEADING, Kind.PICTURE, Kind.PARAGRAPH]


@pytest.mark.parametrize(
    ("plain", "text", "warnings"),
    [({0x1000: "Shut."}, "Hours\n\nShut.", []), ({}, "Hours", ["The message's text is damaged, and was not read."])],
)
def test_damaged_rich_text(read, plain, text, warnings):
    parsed = read("upload", compound_file(properties(32, {0x37: "Hours", 0x1009: b"damaged"} | plain)))
    assert (parsed.layout.text, parsed.warnings) == (text, warnings)


def test_an_attached_outlook_item(read):
    item = properties(24, {0x37: "Earlier", 0x1000: "Pay in May."})
    attachment = properties(8, {0x3001: "Earlier"}) | {"__substg1.0_3701000D": item}
    parsed = read(
        "upload", compound_file(properties(32, {0x37: "Fwd"}) | {"__attach_version1.0_#00000000": attachment})
    )
    assert (parsed.layout.text, parsed.warnings) == ("Fwd\n\nAttachment: Earlier\n\nEarlier\n\nPay in May.", [])


def test_a_damaged_attachment_does_not_sink_the_message(read):
    attachment = properties(8, {0x3707: "fees.csv", 0x3701: b"Tea"})
    del attachment["__substg1.0_37010102"]
    parsed = read("upload", compound_file(properties(32, {0x37: "Fees"}) | {"__attach_version1.0_#0": attachment}))
    assert (parsed.layout.text, parsed.warnings) == ("Fees", ["Attachment 1 is damaged, and was not read."])


def test_a_signed_message(read):
    signed = b"Content-Type: multipart/signed; boundary=b\n\n--b\n\nPay in May.\n--b\n"
    signed += b"Content-Type: application/pkcs7-signature\n\nMIAG\n--b--"
    content = properties(32, {0x37: "Terms", 0x1A: "IPM.Note.SMIME.MultipartSigned"})
    content["__attach_version1.0_#00000000"] = properties(8, {0x3707: "smime.p7m", 0x3701: signed})
    assert read("upload", compound_file(content)).layout.text == "Terms\n\nPay in May."


def test_the_date_is_the_senders_own_day(tmp_path):
    content = properties(32, {0x7D: "Date: Mon, 2 Mar 2026 23:30:00 -0800\r\n", 0xE02: "Lawyer"})
    (tmp_path / "a.msg").write_bytes(compound_file(content))
    reading = outlook.read(tmp_path / "a.msg", Context())
    assert reading.properties == {"date": "2026-03-02"}
    assert "".join(block.text for block in reading.blocks) == "Date: Mon, 2 Mar 2026 23:30:00 -0800"
