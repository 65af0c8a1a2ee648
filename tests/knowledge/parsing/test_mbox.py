import pytest

from knowledge.text.blocks import Kind

SEPARATOR = "From ana@example.com Mon Mar  2 09:15:00 2026\n"


def message(subject, body, headers=""):
    envelope = f"From: Ana Roy <ana@example.com>\nSubject: {subject}\nDate: 2 Mar 2026 23:15 -0800\n"
    return f"{SEPARATOR}{envelope}{headers}\n{body}\n\n"


def bodies(parsed):
    return [paragraph for paragraph in parsed.layout.text.split("\n\n") if not paragraph.startswith("From: ")]


@pytest.mark.parametrize(("line_end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_each_message_is_a_section(read, line_end, encoding):
    attached = 'Content-Disposition: attachment; filename="fees.txt"\n'
    box = message("Bay", ">From May on.\n\nFrom Monday at 09:00\nNote: shut.") + message("", "Tea €2.", attached)
    parsed = read("Inbox", box.replace("\n", line_end).encode(encoding))
    assert bodies(parsed) == [
        *("Bay", "From May on.", "From Monday at 09:00\nNote: shut."),
        *("Message 2", "Attachment: fees.txt", "Tea €2."),
    ]
    assert [span.level for span in parsed.layout.spans if span.kind == Kind.HEADING] == [1, 1, 2]
    assert [position for _, position in parsed.layout.positions] == [
        "Message 1, Ana Roy, 2026-03-02",
        "Message 2, Ana Roy, 2026-03-02",
        "Message 2, Ana Roy, 2026-03-02, fees.txt",
    ]
    assert (parsed.title, parsed.media_type, parsed.warnings) == ("Inbox", "application/mbox", [])


@pytest.mark.parametrize(
    "separator",
    ["From - Mon Mar 02 09:15:00 2026\n", "From 17@xxx Mon Mar 02 09:15:00 +0000 2026\n", "From \n", "From a@b.org\n"],
)
def test_the_separators_of_other_programs(read, separator):
    box = (message("One", "x" * 20_000) + message("Two", "Shut.")).replace(SEPARATOR, separator)
    assert bodies(read("upload", box.encode()))[2:] == ["Two", "Shut."]


def test_one_message_is_an_email(read):
    parsed = read("a.mbox", message("Bay", ">From May on.").encode())
    assert (parsed.media_type, bodies(parsed)) == ("message/rfc822", ["Bay", "From May on."])


def test_a_message_that_cannot_be_read_is_named(read):
    encrypted = message("Pay", "MIAG", "Content-Type: application/pkcs7-mime\n")
    parsed = read(
        "a.mbox", f"{message('One', 'Open.')}{SEPARATOR}%%%\n\n{encrypted}{message('Four', 'Shut.')}".encode()
    )
    assert bodies(parsed) == ["One", "Open.", "Four", "Shut."]
    assert parsed.warnings == [
        "Could not read message 2. It is damaged: it has no sender, subject or date.",
        "Could not read message 3 (“Pay”). The message is encrypted; save a decrypted copy and upload that.",
    ]


def test_deleted_messages_are_left_out_until_they_are_let_in(read):
    box = message("One", "Open.", "X-Mozilla-Status: 0001\n") + message("Two", "Shut.", "X-Mozilla-Status: 0009\n")
    parsed = read("a.mbox", box.encode())
    assert (bodies(parsed), parsed.hidden) == (["One", "Open."], ["1 deleted message"])
    assert bodies(read("a.mbox", box.encode(), reads_hidden=True))[2:] == ["Two", "Shut."]


def test_progress_is_reported_for_each_message(read):
    shares = []
    read("a.mbox", (message("One", "Open.") * 4).encode(), on_progress=shares.append)
    assert [int(4 * share) for share in shares] == [0, 1, 2, 3]
