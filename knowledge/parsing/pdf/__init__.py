"""PDFs with a text layer, read with PDFium."""

from contextlib import closing
from itertools import groupby
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pdf.blocks import assemble
from knowledge.parsing.pdf.furniture import without_furniture
from knowledge.parsing.pdf.lines import read_lines
from knowledge.parsing.reading import PASSWORD_PROTECTED, Reading, Unreadable

MAX_PAGES = 5000
STAMP_CHARACTERS = 200  # Less text than this over a page-sized picture is a stamp on a scan.


def read(path: Path) -> Reading:
    pages, scanned = [], []
    with closing(_open(path)) as document:
        if len(document) > MAX_PAGES:
            raise Unreadable(f"The PDF has more than {MAX_PAGES:,} pages; split it into parts.")
        for index in range(len(document)):
            with closing(document[index]) as page:
                lines = read_lines(page, index + 1)
                pages.append(lines)
                if _is_picture(page, sum(len(line.text) for line in lines)):
                    scanned.append(index + 1)
    blocks = assemble([line for lines in without_furniture(pages) for line in lines])
    if scanned and not blocks:
        raise Unreadable("The PDF is a scan with no text layer; run text recognition (OCR) on it first.")
    warnings = [f"Pages that are pictures were not read: {_ranges(scanned)}."] if scanned else []
    return Reading(blocks, warnings=warnings)


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}:
            raise Unreadable(PASSWORD_PROTECTED) from error
        raise Unreadable("The PDF is damaged or incomplete; export it again and upload that.") from error


def _is_picture(page: pdfium.PdfPage, characters: int) -> bool:
    if characters >= STAMP_CHARACTERS:
        return False
    if not characters:
        return raw.FPDFPage_CountObjects(page) > 0
    bounds = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda n: n[1] - n[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
