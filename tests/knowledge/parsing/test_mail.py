import struct
from email.message import EmailMessage

import pytest

from tests.support.files import archive, compound_file, drawn, lines


def message(subject, text):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = subject, "Zoë Roy <zoe@example.com>"
    mail.set_content(text, charset="iso-8859-1")
    return mail


def test_a_message_with_its_attachments(read):
    mail = message("Café budget", "Plain version.")
    mail.add_alternative("<p>The <b>budget</b> is €900.</p>", subtype="html", cte="base64")
    for name, data in {
        "terms.pdf": drawn(lines("Pay in May.")),
        "locked.pdf": drawn(lines("Secret"), encrypt="sesame"),
        "more.zip": archive({"note.txt": "Zipped note."}),
    }.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    mail.add_attachment(message("Earlier", "Größe?"))
    parsed = read("upload", bytes(mail))
    sender = "From: Zoë Roy <zoe@example.com>"
    assert parsed.layout.text.split("\n\n") == [
        *("Café budget", sender, "The budget is €900.", "Attachment: terms.pdf", "Pay in May."),
        *("Attachment: more.zip", "Attachment: note.txt", "Zipped note."),
        *("Attachment: message.eml", "Earlier", sender, "Größe?"),
    ]
    assert (parsed.title, parsed.layout.page_starts) == ("Café budget", [])
    assert parsed.warnings == [
        "The attachment “locked.pdf” was not read. The file is protected by a password; upload a copy without one."
    ]


def test_messages_within_messages_have_an_end(read):
    mail = message("Core", "Innermost.")
    for _ in range(6):
        outer = message("Fwd", "See below.")
        outer.add_attachment(mail)
        mail = outer
    assert "more than 4 files deep" in read("a.eml", bytes(mail)).warnings[0]


def test_a_memo_is_not_taken_for_a_message(read):
    memo = "From: Ana\nTo: Bo\nBudget: 900"
    assert read("memo.txt", memo).layout.text == memo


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
    assert "“Meeting” is a link or an Outlook item" in parsed.warnings[0]


@pytest.mark.parametrize("html", ["<p>The café’s budget", "<p>The café’s budget".encode()])
def test_an_outlook_message_with_an_html_body(read, html):
    content = properties(32, {0x37: "Budget", 0x1013: html})
    assert read("upload", compound_file(content)).layout.text == "Budget\n\nThe café’s budget"
