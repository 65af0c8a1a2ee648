"""Reads Outlook's MSG files."""

from email.header import decode_header, make_header
from pathlib import Path

from django.utils.translation import gettext
from oxmsg import Message
from oxmsg.domain import constants

from knowledge.parsing.decoding import decode
from knowledge.parsing.dispatch import add_attachment
from knowledge.parsing.html import read_markup
from knowledge.parsing.mail import ENCRYPTED, add_picture, envelope
from knowledge.parsing.plain import text_blocks
from knowledge.parsing.reading import Context, Reading, Unreadable

_DISPLAY_TO, _DISPLAY_CC, _RTF_BODY, _CONTENT_ID, _SHORT_FILENAME = 0x0E04, 0x0E03, 0x1009, 0x3712, 0x3704


def read(path: Path, context: Context) -> Reading:
    message = Message.load(str(path))
    properties = message.properties
    if message.message_class.upper() == "IPM.NOTE.SMIME":
        raise Unreadable(ENCRYPTED)
    headers = {
        "From": str(make_header(decode_header(message.sender or ""))),
        "To": properties.str_prop_value(_DISPLAY_TO) or "",
        "Cc": properties.str_prop_value(_DISPLAY_CC) or "",
        "Date": f"{message.sent_date:%Y-%m-%d %H:%M} UTC" if message.sent_date else "",
    }
    reading = envelope(message.subject, headers)
    html = properties.binary_prop_value(constants.PID_HTML)
    markup = decode(html, properties.body_encoding) if html else message.html_body
    body = read_markup(markup or "", context).blocks or text_blocks(message.body or "")
    reading.blocks += body
    if not any(block.cells or block.text for block in body) and properties.binary_prop_value(_RTF_BODY):
        reading.warnings.append(
            gettext("The message's text is only in Outlook's rich text form; save it as EML or PDF.")
        )
    for attachment in message.attachments:
        name = attachment.file_name or attachment.properties.str_prop_value(_SHORT_FILENAME) or "unnamed"
        if attachment.file_bytes is None:
            reading.warnings.append(
                gettext("The attachment “{name}” is a link or an Outlook item; upload it by itself.").format(name=name)
            )
        elif attachment.properties.str_prop_value(_CONTENT_ID) and "image/" in (attachment.mime_type or ""):
            add_picture(reading, name, attachment.file_bytes, context)
        else:
            add_attachment(reading, name, attachment.file_bytes, context)
    return reading
