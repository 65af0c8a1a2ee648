"""A program that renders pages of a PDF. It runs apart, since PDFium is not thread-safe and a file may crash it.

The PDF is its standard input, and its argument is JSON: for each page, its number and the lines to mark.
"""

import base64
import io
import json
import sys
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

WIDTH, MAX_HEIGHT = 1300, 4000  # Pixels.
_SHAPES = (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_POLYLINE)

Edges = tuple[float, float, float, float]  # Left, bottom, right, top.


def render_page(page: pdfium.PdfPage, lines: list[dict[str, Any]]) -> dict[str, Any]:
    width, height = page.get_size()
    bitmap = page.render(min(WIDTH / width, MAX_HEIGHT / height))
    to_pixels, text = bitmap.get_posconv(page).to_bitmap, page.get_textpage()
    count = text.count_chars() if any(line["before"] or line["after"] for line in lines) else 0
    letters = [text.get_charbox(index) for index in range(count) if text.get_text_range(index, 1).strip()]
    image = bitmap.to_pil()
    for left, bottom, right, top in _redactions(page):
        xs, ys = zip(to_pixels(left, bottom), to_pixels(right, top), strict=True)
        image.paste("black", (min(xs) - 1, min(ys) - 1, max(xs) + 1, max(ys) + 1))
    marks = []
    for line in lines:
        left, bottom, right, top = _marked_part(line, letters)
        xs, ys = zip(to_pixels(left, bottom), to_pixels(right, top), strict=True)
        marks.append(
            {"x": min(xs) - 3, "y": min(ys) - 2, "width": max(xs) - min(xs) + 6, "height": max(ys) - min(ys) + 4}
        )
    picture = io.BytesIO()
    image.save(picture, "WEBP", quality=80, method=1)
    encoded = base64.b64encode(picture.getvalue()).decode()
    return {"width": bitmap.width, "height": bitmap.height, "marks": marks, "image": encoded}


def _with_shapes(page: pdfium.PdfPage, number: int) -> pdfium.PdfPage:
    """Add the lines and polygons that other viewers draw and PDFium does not, since they may cover words."""
    appearances = None
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        is_shown = not raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        if is_shown and raw.FPDFAnnot_GetSubtype(annotation) in _SHAPES:
            from knowledge.parsing.pdf.appearances import Appearances  # It brings all the parsers, which takes a while.

            appearances = appearances or Appearances(sys.stdin.buffer)
            appearances.draw_if_missing(page, number, index, annotation)
        raw.FPDFPage_CloseAnnot(annotation)
    return page


def _redactions(page: pdfium.PdfPage) -> list[Edges]:
    """Return the areas that are marked for redaction, which PDFium leaves in view."""
    areas: list[Edges] = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, edges, corners = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF(), raw.FS_QUADPOINTSF()
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_REDACT:
            own: list[Edges] = []
            while raw.FPDFAnnot_GetAttachmentPoints(annotation, len(own), corners):
                xs, ys = ([getattr(corners, axis + number) for number in "1234"] for axis in "xy")
                own.append((min(xs), min(ys), max(xs), max(ys)))
            raw.FPDFAnnot_GetRect(annotation, edges)
            areas += own or [(edges.left, edges.bottom, edges.right, edges.top)]
        raw.FPDFPage_CloseAnnot(annotation)
    return areas


def _marked_part(line: dict[str, Any], letters: list[Edges]) -> Edges:
    """Return the edges of the line's marked part. `before` and `after` are the shares of its letters outside it."""
    left, bottom, right, top = line["edges"]
    own = [box for box in letters if left <= (box[0] + box[2]) / 2 <= right and bottom <= (box[1] + box[3]) / 2 <= top]
    if not line["runs_rightwards"]:
        own.sort(reverse=True)
    own = own[round(line["before"] * len(own)) : len(own) - round(line["after"] * len(own))]
    is_horizontal = right - left >= top - bottom
    if own and is_horizontal:
        return min(box[0] for box in own), bottom, max(box[2] for box in own), top
    if own:
        return left, min(box[1] for box in own), right, max(box[3] for box in own)
    if is_horizontal and line["runs_rightwards"]:  # A scan has no letters to go by.
        return left + line["before"] * (right - left), bottom, right - line["after"] * (right - left), top
    return left, bottom, right, top


def main() -> None:
    document = pdfium.PdfDocument(sys.stdin.buffer)
    document.init_forms()
    wanted = [(min(number, len(document)), lines) for number, lines in json.loads(sys.argv[1])]
    pages = [
        {"number": number, **render_page(_with_shapes(document[number - 1], number), lines)} for number, lines in wanted
    ]
    json.dump({"count": len(document), "pages": pages}, sys.stdout)


if __name__ == "__main__":
    main()
