"""Right-to-left scripts."""

import io

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject

from tests.knowledge.parsing.pdf_makers import pdf_object

PITCH = 6  # Each glyph's width.


def set_from_the_right(*pieces, rules=""):
    """Return a PDF of (right edge, height, glyphs from the right). Its font draws Latin letters for them."""
    glyphs = sorted({glyph for *_, line in pieces for glyph in line} - {" "})
    codes = {" ": 32} | {glyph: 48 + index for index, glyph in enumerate(glyphs)}
    pairs = " ".join(f"<{code:02x}> <{glyph.encode('utf-16-be').hex()}>" for glyph, code in codes.items())
    shown = (
        f"BT /F 10 Tf {right - PITCH * len(line)} {y} Td <{bytes(codes[glyph] for glyph in line[::-1]).hex()}> Tj ET"
        for right, y, line in pieces
    )
    writer, output = PdfWriter(), io.BytesIO()

    def stream(content):
        result = DecodedStreamObject()
        result.set_data(content.encode())
        return writer._add_object(result)

    mapping = stream(f"begincmap {len(codes)} beginbfchar {pairs} endbfchar endcmap")
    font = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Courier", "ToUnicode": mapping}
    entries = {"Resources": {"Font": {"F": font}}, "Contents": stream(" ".join([*shown, rules]))}
    writer.add_blank_page(595, 842).update(pdf_object(entries))
    writer.write(output)
    return output.getvalue()


@pytest.mark.parametrize(
    ("from_the_right", "expected"),
    [
        ("مدتها 52 يوما.", "مدتها 25 يوما."),
        ("السعر 05.052,1 دولار", "السعر 1,250.50 دولار"),
        ("من 01-02 يوما", "من 10-20 يوما"),
        ("זכאי ל-22 ימים עד 5202.30.10", "זכאי ל-22 ימים עד 01.03.2025"),
        ("דרך מערכת latroP RH בלבד", "דרך מערכת HR Portal בלבד"),
        ("חופשה (בשנה) בלבד", "חופשה (בשנה) בלבד"),
        ("חופשה )בשנה( בלבד", "חופשה (בשנה) בלבד"),
        ("ﻻ ﻳﺠﻮﺯ ﺍﻟﺴﻔﺮ ﺇﻻ", "لا يجوز السفر إلا"),
        ([*"خ", "لا", *"ل ال", "مح", *"ل"], "خلال المحل"),
        ("مرخصی ۶۲ روز", "مرخصی ۲۶ روز"),
        (".olleh snaem שלום עולם drow ehT", "The word שלום עולם means hello."),
    ],
)
def test_a_line_is_read_in_logical_order(read, from_the_right, expected):
    assert read("a.pdf", set_from_the_right((500, 700, from_the_right))).layout.text == expected


def test_cells_are_read_from_the_right_and_keep_their_place(read):
    rows = [("שם", "מחלקה"), ("דנה לוי", "מכירות"), ("רון כהן", "כספים")]
    cells = [(490 - 150 * x, 700 - 20 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    grid = " ".join(f"{x} {y} 150 20 re S" for x in (200, 350) for y in (655, 675, 695))
    layout = read("a.pdf", set_from_the_right(*cells, rules=grid)).layout
    assert layout.text == "\n".join(map(" | ".join, rows))
    assert round(layout.boxes[0].right) == 490


def test_the_right_column_comes_first(read):
    right = ["כל עובד זכאי לימי חופשה", "לפי הוותק שלו בחברה וגם", "לפי היקף המשרה שלו בכל", "שנה ושנה ובלבד שהוא כבר"]
    left = ["הגיש בקשה למנהל שלו זמן", "סביר מראש וקיבל על זה", "אישור בכתב לפני מועד זה", "ולא ביטל את הבקשה שלו."]
    pieces = [(x, 700 - 12 * row, side[row]) for row in range(4) for x, side in ((280, left), (500, right))]
    assert read("a.pdf", set_from_the_right(*pieces)).layout.text.split() == " ".join(right + left).split()


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [("434 703 m 464 703 l S", "המחיר 55 שקלים"), ("434 696 30 14 re f", "המחיר [redacted] 55 שקלים")],
)
def test_words_that_are_struck_or_covered_leave_the_line_in_order(read, drawing, expected):
    pdf = set_from_the_right((500, 700, "המחיר 00004 55 שקלים"), rules=drawing)
    assert read("a.pdf", pdf).layout.text == expected
