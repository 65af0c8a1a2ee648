"""Reads what a page paints, in order: text, paths and pictures. Positions are in the page's own coordinates."""

import ctypes
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pdf.calls import Colour, bounds_of, lightness, paint_of, unchecked
from knowledge.parsing.pdf.fonts import Font, read_font
from knowledge.parsing.pdf.paths import Outline, clip_of, trace

MAX_FORM_DEPTH = 64  # PDFium itself stops sooner.
BROAD_STROKE = 3.0  # Points. A line this broad can hide text.
_IDENTITY = pdfium.PdfMatrix()
_EVERYWHERE = Rectangle(-1e9, -1e9, 1e9, 1e9)
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_OUTLINED = (raw.FPDF_TEXTRENDERMODE_STROKE, raw.FPDF_TEXTRENDERMODE_STROKE_CLIP)
_get_object = unchecked(raw.FPDFPage_GetObject)
_get_type = unchecked(raw.FPDFPageObj_GetType)
_get_matrix = unchecked(raw.FPDFPageObj_GetMatrix)
_get_font = unchecked(raw.FPDFTextObj_GetFont)
_get_font_size = unchecked(raw.FPDFTextObj_GetFontSize)
_get_render_mode = unchecked(raw.FPDFTextObj_GetTextRenderMode)
_count_marks = unchecked(raw.FPDFPageObj_CountMarks)


@dataclass(slots=True, eq=False)
class TextObject:
    handle: Any
    order: int
    box: Rectangle
    origin: tuple[float, float]
    size: float
    angle: int  # Degrees, anticlockwise.
    font: Font
    colour: Colour
    opacity: float  # Zero if it is not painted at all.
    clip: Rectangle | None  # What it is clipped to, if that cuts it.
    is_optional: bool  # It may be in a layer that is switched off.
    is_artifact: bool
    follows_space: bool  # The object before it is a lone space, which the text layer omits.

    def baseline(self, turns: int) -> float:
        """Return the height of the baseline on the page when that is turned."""
        x, y = self.origin
        return (y, x, -y, -x)[turns]


@dataclass(slots=True, eq=False)
class Shape:
    order: int
    box: Rectangle
    colour: Colour | None = None  # Not known for a picture, a gradient or an annotation.
    opacity: float = 1.0
    outline: Outline | None = None  # Of a path.
    is_filled: bool = True  # Or drawn with so broad a stroke that it might as well be.
    is_stroked: bool = False
    is_picture: bool = False
    is_plain: bool = False  # An opaque rectangle, which is sure to fill its box with its colour.


@dataclass
class Contents:
    frame: Rectangle
    texts: dict[bytes, TextObject] = field(default_factory=dict)  # By address.
    shapes: list[Shape] = field(default_factory=list)
    rules: list[Rectangle] = field(default_factory=list)  # Lines that may rule a table.
    bars: list[Rectangle] = field(default_factory=list)  # Those of them that are no side of a box.
    pictures: list[Rectangle] = field(default_factory=list)
    curves: int = 0  # Many, on a page without text, are letters drawn as outlines.


class _State(NamedTuple):
    """What a form passes on to the objects in it."""

    matrix: pdfium.PdfMatrix = _IDENTITY
    clip: Rectangle = _EVERYWHERE
    opacity: float = 1.0
    tags: frozenset[str] = frozenset()
    depth: int = 0


def read_contents(page: pdfium.PdfPage, has_optional_forms: bool) -> Contents:
    reader = _Reader(Contents(Rectangle(*page.get_bbox())), has_optional_forms)
    state = _State()
    for index in range(raw.FPDFPage_CountObjects(page)):
        reader.add(_get_object(page.raw, index), state)
    return reader.contents


class _Reader:
    def __init__(self, contents: Contents, has_optional_forms: bool) -> None:
        self.contents = contents
        self.form_tags = frozenset({"OC"} if has_optional_forms else ())
        self.order, self.follows_space = 0, False
        self.fonts: dict[bytes, Font] = {}
        self.tags: dict[bytes, str] = {}
        self.matrix, self.number = raw.FS_MATRIX(), ctypes.c_float()

    def add(self, item: Any, state: _State) -> None:
        self.order += 1
        kind, box = _get_type(item), bounds_of(item)
        if state.depth:
            box = Rectangle(*state.matrix.on_rect(*box))
        _get_matrix(item, ctypes.byref(self.matrix))
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            self._add_text(item, box, state)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            self._add_path(item, box, state)
        elif kind != raw.FPDF_PAGEOBJ_FORM:
            is_picture = kind == raw.FPDF_PAGEOBJ_IMAGE
            self.contents.shapes.append(Shape(self.order, box, is_picture=is_picture))
            self.contents.pictures += [box] * is_picture
        elif state.depth < MAX_FORM_DEPTH:
            inner = _State(
                self._matrix(state),
                clip_of(item, state.matrix, state.clip),
                min(state.opacity, paint_of(item)[1]),
                self._tags(item, state) | self.form_tags,
                state.depth + 1,
            )
            for index in range(raw.FPDFFormObj_CountObjects(item)):
                self.add(raw.FPDFFormObj_GetObject(item, index), inner)

    def _matrix(self, state: _State) -> pdfium.PdfMatrix:
        own = pdfium.PdfMatrix.from_raw(self.matrix)
        return own.multiply(state.matrix) if state.depth else own

    def _add_text(self, item: Any, box: Rectangle, state: _State) -> None:
        matrix = self._matrix(state) if state.depth else self.matrix
        font = _get_font(item)
        if (key := bytes(font)) not in self.fonts:
            self.fonts[key] = read_font(font)
        _get_font_size(item, ctypes.byref(self.number))
        size, mode = self.number.value, _get_render_mode(item)
        colour, opacity = paint_of(item, mode in _OUTLINED)
        clip, tags = clip_of(item, state.matrix, state.clip), self._tags(item, state)
        self.contents.texts[bytes(item)] = TextObject(
            item,
            self.order,
            box,
            (matrix.e, matrix.f),
            abs(size) * math.hypot(matrix.c, matrix.d),
            round(math.degrees(math.atan2(matrix.b * size, matrix.a * size))) % 360,
            self.fonts[key],
            colour,
            0 if mode in _UNPAINTED else min(opacity, state.opacity),
            None if clip is _EVERYWHERE or clip.grown(1).encloses(box) else clip,
            "OC" in tags,
            "Artifact" in tags,
            self.follows_space,
        )
        self.follows_space = box.right - box.left < 0.01

    def _add_path(self, item: Any, box: Rectangle, state: _State) -> None:
        matrix, fill, stroke = self._matrix(state), ctypes.c_int(), ctypes.c_int()
        outline = trace(item, matrix)
        self.contents.curves += outline.curves
        raw.FPDFPath_GetDrawMode(item, fill, stroke)
        if not (fill.value or stroke.value):
            return
        colour, opacity = paint_of(item, not fill.value)
        shape = Shape(self.order, box, colour, min(opacity, state.opacity), outline, True, bool(stroke.value))
        self.contents.shapes.append(shape)
        if not fill.value:
            raw.FPDFPageObj_GetStrokeWidth(item, self.number)
            shape.is_filled = self.number.value * math.hypot(matrix.a, matrix.b) >= BROAD_STROKE
        if outline.sides and (stroke.value or outline.is_thin):
            self.contents.rules += outline.sides
            is_bar = not outline.is_rectangle or min(box.width, box.height) < BROAD_STROKE
            if is_bar and not (outline.slants or outline.curves) and shape.opacity and lightness(colour) < 230:
                self.contents.bars += outline.sides
        if fill.value and outline.is_rectangle and shape.opacity == 1 and not outline.is_thin:
            is_whole = clip_of(item, state.matrix, state.clip).grown(1).encloses(box)
            shape.is_plain = is_whole and "OC" not in self._tags(item, state)

    def _tags(self, item: Any, state: _State) -> frozenset[str]:
        """Return the tags of the marked content that an object is in."""
        tags = state.tags
        for index in range(_count_marks(item)):
            mark = raw.FPDFPageObj_GetMark(item, index)
            if (key := bytes(mark)) not in self.tags:
                name = (raw.FPDF_WCHAR * 16)()
                raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), ctypes.c_ulong())
                self.tags[key] = bytes(name).decode("utf-16-le", errors="ignore").rstrip("\0")
            tags |= {self.tags[key]}
        return tags
