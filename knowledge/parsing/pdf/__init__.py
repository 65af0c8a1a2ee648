"""Reads PDFs with PDFium, and decides for each page whether to use OCR."""

from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from django.utils.translation import gettext

from knowledge.parsing.dispatch import add_attachment
from knowledge.parsing.ocr import DPI, STAMP_CHARACTERS, Recogniser, fitting_scale
from knowledge.parsing.pages import blocks_of, lines_on
from knowledge.parsing.pages.page import Page, Rectangle
from knowledge.parsing.pdf.drawings import Drawings, read_drawings
from knowledge.parsing.pdf.forms import read_fields
from knowledge.parsing.pdf.text import read_text_layer
from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Reading, Unreadable, check_page_count

LARGE_PICTURE = 0.25  # Of the page.
MIN_OUTLINE_CURVES = 300  # With more, the page's letters may be drawn as shapes.


def read(path: Path, context: Context) -> Reading:
    pages, recogniser = [], Recogniser(context)
    with closing(_open(path)) as document:
        check_page_count(len(document))
        document.init_forms()
        for index in range(len(document)):
            context.report(index / len(document))
            try:
                with closing(document[index]) as source:
                    pages.append(lines_on(_read_page(document, source, index + 1, recogniser)))
            except pdfium.PdfiumError:
                recogniser.damaged.append(index + 1)
        reading = Reading(blocks_of(pages), warnings=recogniser.warnings())
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise Unreadable(
                gettext("The PDF is a dynamic form that only Acrobat can show; print it to PDF from there.")
            )
        for attachment in map(document.get_attachment, range(document.count_attachments())):
            try:
                add_attachment(reading, attachment.get_name(), bytes(attachment.get_data()), context)
            except pdfium.PdfiumError:
                reading.warnings.append(
                    gettext("The attachment “{name}” is empty or damaged.").format(name=attachment.get_name())
                )
    return reading


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}:
            raise Unreadable(PASSWORD_PROTECTED) from error
        raise Unreadable(gettext("The PDF is damaged or incomplete; export it again and upload that.")) from error


def _read_page(document: pdfium.PdfDocument, source: pdfium.PdfPage, number: int, recogniser: Recogniser) -> Page:
    page, is_garbled = read_text_layer(source, number)
    drawings = read_drawings(source, page.turns)
    page.rules = drawings.rules
    if is_garbled or _has_unread_picture(page, drawings):
        scale = fitting_scale(DPI / 72, page.frame.width, page.frame.height)
        rotation = -(90 * page.turns + source.get_rotation()) % 360
        image = source.render(scale, rotation, grayscale=True, draw_annots=False, may_draw_forms=False).to_pil()
        page = recogniser.add_to(page, image, is_garbled)
    page.fields = list(read_fields(document, source, page.turns))
    return page


def _has_unread_picture(page: Page, drawings: Drawings) -> bool:
    if not page.text:
        return bool(drawings.pictures) or drawings.curves > 0
    if len(page.text) < STAMP_CHARACTERS and drawings.curves > MIN_OUTLINE_CURVES:
        return True
    share = sum(map(_area, drawings.pictures)) / max(_area(page.frame), 1)
    if share < (LARGE_PICTURE if len(page.text) >= STAMP_CHARACTERS else LARGE_PICTURE / 3):
        return False
    words = [word for run in page.runs for word in run]
    covered = [word for word in words if any(picture.holds(*word.box.centre) for picture in drawings.pictures)]
    return sum(len(word.text) for word in covered) < STAMP_CHARACTERS


def _area(box: Rectangle) -> float:
    return box.width * box.height
