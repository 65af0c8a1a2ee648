import base64
from email.message import EmailMessage

import pytest
from PIL import Image

from knowledge.parsing import Context
from knowledge.parsing.mail.eml import read as read_mail
from tests.support.files import archive, drawn, lines, saved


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


@pytest.mark.parametrize(
    ("date", "properties"),
    [
        ("Mon, 02 Mar 2026 23:30:00 -0800", {"date": "2026-03-02"}),
        ("3 Mar 2026 00:30 +1300 (NZDT)", {"date": "2026-03-03"}),
        ("31 Feb 2026 10:00 +0000", {}),
        ("soon", {}),
    ],
)
def test_the_date_is_the_senders_own_day(tmp_path, date, properties):
    (tmp_path / "a.eml").write_text(f"Date: {date}\n\nHello")
    assert read_mail(tmp_path / "a.eml", Context()).properties == properties


def test_headers_as_programs_write_them(read):
    data = (
        b"Subject: =?utf-8?q?Caf=C3?=\n =?utf-8?q?=A9?= in =?gb2312?b?sbG+qQ==?=\nFrom: J\xc3\xbcrgen <j@\n"
        b"To: a@example.com\nTo: b@example.com\nBcc: lawyer@example.com\n\nHello"
    )
    assert read("a.eml", data).layout.text == (
        "Café in 北京\n\nFrom: Jürgen <j@\nTo: a@example.com, b@example.com\n\nHello"
    )


def test_flowed_lines_are_joined(read):
    data = b"Content-Type: text/plain; format=flowed; delsp=yes\n\nThe ware \nhouse  \nopens.\n-- \nAna"
    assert read("a.eml", data).layout.text == "The warehouse opens.\n--\nAna"


def test_a_message_that_is_cut_short_is_read_as_far_as_it_goes(read):
    data = b"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Transfer-Encoding: base64\n\nUGF5IGluIE1heSBvc"
    parsed = read("a.eml", data)
    assert parsed.layout.text == "Pay in May o"
    assert parsed.warnings == ["The message is damaged or cut short, so some of it may be missing."]


def test_a_forwarded_message_in_base64(read):
    inner = base64.encodebytes(b"Subject: Earlier\n\nPay in May.")
    data = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + inner
    assert read("a.eml", data).layout.text == "Attachment: message.eml\n\nEarlier\n\nPay in May."


def test_a_saved_web_page_has_no_envelope(read):
    page = EmailMessage()
    page["From"], page["Subject"], page["Date"] = "<Saved by Blink>", "Wiki", "2 Mar 2026 10:00 +0000"
    link = "<link rel=stylesheet href='cid:css-1@blink'><p class=old>Draft</p>"
    page.set_content(
        link + "<h1>Café</h1><img src='../a%20b.png'>", subtype="html", headers=["Content-Location: http://w/x/y"]
    )
    picture = saved(Image.new("RGB", (40, 30)), "PNG")
    page.add_related(picture, "image", "png", headers=["Content-Location: http://w/a%20b.png"])
    page.add_related(".old { display: none }", "css", headers=["Content-Location: cid:css-1@blink"])
    parsed = read("export.doc", bytes(page))
    assert (parsed.layout.text, len(parsed.pictures), parsed.media_type) == ("Café", 1, "multipart/related")
