"""Keeps the pictures that a file holds, for the viewer. They are decoded here, where a harmful one fails alone."""

import hashlib
import io

from PIL import Image, ImageOps

from knowledge.parsing.formats.text import SVG_OPENING
from knowledge.parsing.reading import Context, Picture
from knowledge.text.blocks import Block, Kind

MAX_SIDE = 1600  # Pixels.
MIN_SIDE = 8  # Smaller ones are spacers and rules.
MAX_SVG_BYTES = 2**21
MAX_PICTURES, MAX_TOTAL_BYTES = 1000, 2**26  # For one file and everything inside it.
SVG = "image/svg+xml"
RASTER_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


def picture_blocks(data: bytes | Image.Image, context: Context, description: str = "") -> list[Block]:
    """Keep a picture and return its block, or no block if it cannot be shown."""
    key = hashlib.sha256(data if isinstance(data, bytes) else data.tobytes()).hexdigest()
    if key not in context.pictures:
        stored = sum(len(picture.data) for picture in context.pictures.values())
        picture = _for_display(data) if len(context.pictures) < MAX_PICTURES and stored < MAX_TOTAL_BYTES else None
        if picture is None:
            context.unshown_pictures += 1
            return []
        if picture.media_type != SVG and min(picture.width, picture.height) < MIN_SIDE:
            return []
        context.pictures[key] = picture
    return [Block(Kind.PICTURE, label=description, target=f"cid:{key}")]


def cropped(data: bytes, left: float, top: float, right: float, bottom: float) -> bytes:
    """Return a picture without these shares of its sides, since what an author cut off is not shown to readers."""
    if max(left, top, right, bottom) <= 0:
        return data
    try:
        with Image.open(io.BytesIO(data), formats=RASTER_FORMATS) as image:
            width, height = image.size
            box = (
                max(left, 0) * width,
                max(top, 0) * height,
                (1 - max(right, 0)) * width,
                (1 - max(bottom, 0)) * height,
            )
            output = io.BytesIO()
            image.crop(box).convert("RGBA").save(output, "PNG", compress_level=1)
    except (OSError, ValueError, SyntaxError, SystemError, Image.DecompressionBombError):
        return b""
    return output.getvalue()


def _for_display(data: bytes | Image.Image) -> Picture | None:
    """Return the picture at the size of a screen, and without its metadata."""
    if isinstance(data, bytes) and SVG_OPENING.match(data[:4096].decode("utf-8-sig", "replace")):
        return Picture(SVG, data, 0, 0) if len(data) <= MAX_SVG_BYTES else None
    try:
        source = Image.open(io.BytesIO(data), formats=RASTER_FORMATS) if isinstance(data, bytes) else data
        source.draft("RGB", (MAX_SIDE, MAX_SIDE))
        image = ImageOps.exif_transpose(source)
        if image.mode.startswith("I"):  # Converting would clip 16 bits, not scale them.
            image = image.convert("I").point(lambda value: value * (1 / 256))
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image.thumbnail((MAX_SIDE, MAX_SIDE))
        output = io.BytesIO()
        image.save(output, "WEBP", quality=85, method=1)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return Picture("image/webp", output.getvalue(), *image.size)
