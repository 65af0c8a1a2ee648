"""Reads pictures by OCR. Each frame of a TIFF is a page."""

from pathlib import Path

from django.utils.translation import gettext
from PIL import Image, ImageFilter, ImageOps

from knowledge.parsing.ocr import Recogniser, fitting_scale
from knowledge.parsing.ocr.print_detection import has_print
from knowledge.parsing.pages import blocks_of, lines_on
from knowledge.parsing.pages.page import Page, Rectangle
from knowledge.parsing.reading import Context, Reading, Unreadable, check_page_count
from ragsite.errors import SetupError

WANTED_SIDE = 2400  # Pixels. Tesseract misreads letters as small as a screen's.
MAX_ENLARGEMENT = 3
POINTS_PER_PIXEL = 72 / 300


def read(path: Path, context: Context) -> Reading:
    pages, recogniser = [], Recogniser(context)
    try:
        with Image.open(path) as picture:
            count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
            check_page_count(count)
            for index in range(count):
                context.report(index / count)
                picture.seek(index)
                grey = _in_grey(picture)
                if count == 1 and not has_print(grey):
                    return Reading([])
                image = _resized(grey, picture.info.get("dpi", (1, 1)))
                frame = Rectangle(0, 0, image.width * POINTS_PER_PIXEL, image.height * POINTS_PER_PIXEL)
                pages.append(lines_on(recogniser.add_to(Page(index + 1, frame), image)))
    except Image.DecompressionBombError as error:
        raise Unreadable(gettext("The picture has too many pixels; scale it down to under 170 megapixels.")) from error
    if recogniser.obstacle and not any(page.lines for page in pages):
        raise SetupError(recogniser.obstacle)
    blocks = blocks_of(pages)
    for block in blocks:
        block.boxes = [] if count == 1 else block.boxes
        block.page = None if count == 1 else block.page
    return Reading(blocks, warnings=recogniser.warnings() if blocks else recogniser.language_warnings())


def _in_grey(picture: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(picture)
    if image.mode.startswith("I"):  # Converting would clip 16 bits, not scale them.
        image = image.convert("I").point(lambda value: value * (1 / 256))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L")


def _resized(image: Image.Image, dpi: tuple[float, float]) -> Image.Image:
    across, down = dpi
    stretch = float(across / down) if down and 1.5 < across / down < 2.5 else 1  # A fax's pixels are not square.
    width, height = image.width, image.height * stretch
    scale = fitting_scale(min(max(WANTED_SIDE / max(width, height), 1), MAX_ENLARGEMENT), width, height)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    image = image.resize(size, Image.Resampling.LANCZOS)
    return image.filter(ImageFilter.UnsharpMask(radius=scale, percent=120, threshold=0)) if scale > 1.5 else image
