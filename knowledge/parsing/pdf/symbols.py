"""Finds the tick boxes and bullets that a page draws as shapes, and not with a font."""

from collections import defaultdict

from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.pages.page import Page, Rectangle, Word
from knowledge.parsing.pdf.calls import lightness
from knowledge.parsing.pdf.objects import Shape

# Points.
MIN_BULLET, MIN_BOX, MAX_BOX = 2.0, 6.5, 20.0

MAX_SHAPES = 600  # More small shapes than this are a chart or a map.
TICKS = frozenset("xX✓✔✕✖✗✘×√")


def add_symbols(page: Page, shapes: list[Shape]) -> None:
    """Add drawn tick boxes to the page's fields, and drawn bullets to the lines that they open."""
    small = [
        shape for shape in shapes if shape.outline and MIN_BULLET <= max(shape.box.width, shape.box.height) <= MAX_BOX
    ]
    if not small or len(small) > MAX_SHAPES:
        return
    boxes = {shape: shape.box.turned(page.turns) for shape in small}
    if page.is_mirrored:
        boxes = {shape: box.mirrored() for shape, box in boxes.items()}
    even = {shape: box for shape, box in boxes.items() if abs(box.width - box.height) < 0.15 * box.width}
    frames = {shape: box for shape, box in even.items() if box.width >= MIN_BOX and _is_frame(shape)}
    taken = _add_tick_boxes(page, frames, boxes)
    bullets = [box for shape, box in even.items() if _is_frame(shape) and not any(t.holds(*box.centre) for t in taken)]
    for run in page.runs if bullets else ():
        first = run[0]
        if bullet := next((box for box in bullets if box.width < 0.55 * first.size and _leads(box, first)), None):
            first.follows_space = True
            run.insert(
                0, Word("•", first.box._replace(left=bullet.left, right=bullet.right), first.size, first.is_bold)
            )


def _add_tick_boxes(page: Page, frames: dict[Shape, Rectangle], boxes: dict[Shape, Rectangle]) -> list[Rectangle]:
    rows: dict[int, list[Word]] = defaultdict(list)
    for word in (word for run in page.runs for word in run) if frames else ():
        rows[int(word.box.centre[1] // MAX_BOX)].append(word)
    found: list[tuple[Word, bool, bool, list[Word]]] = []
    for shape, box in frames.items():
        neighbours = [
            other for other in frames.values() if box.is_level_with(other) and box.grown(1).shares_column_with(other)
        ]
        is_in_comb = any(not box.holds(*other.centre) for other in neighbours)
        known = [*page.fields, *(word for word, *_ in found)]
        if is_in_comb or any(word.box.holds(*box.centre) for word in known):
            continue
        row = int(box.centre[1] // MAX_BOX)
        words = [*rows[row - 1], *rows[row], *rows[row + 1]]
        typed = [word for word in words if box.holds(*word.box.centre) or word.box.holds(*box.centre)]
        if state := _state(shape, box, typed, boxes):
            label = next((word for word in words if word not in typed and _leads(box, word)), None)
            if not label or box.width > 0.55 * label.size:
                found.append(
                    (Word(state, box, label.size if label else box.height), _is_round(shape), bool(label), typed)
                )
    for word, is_round, has_label, typed in found:
        # A ring or a lone square is often an ornament, so it needs others with which it makes a choice.
        states = {other.text for other, is_ring, *_ in found if is_ring == is_round}
        if len(states) > 1 or (has_label and not is_round):
            page.fields.append(word)
            if typed:
                page.runs = [kept for run in page.runs if (kept := [other for other in run if other not in typed])]
    return [word.box for word, *_ in found]


def _state(frame: Shape, box: Rectangle, typed: list[Word], boxes: dict[Shape, Rectangle]) -> str:
    """Return the box as ticked or empty, or nothing if it holds something else or is a swatch of colour."""
    if typed:
        return TICKED if len(typed) == 1 and typed[0].text in TICKS else ""
    within = [(shape, other) for shape, other in boxes.items() if box.holds(*other.centre)]
    layers = [shape for shape, other in within if _is_frame(shape) and abs(other.width - box.width) < 0.25 * box.width]
    if marks := [shape for shape, _ in within if shape not in layers]:
        is_mark = _is_round if _is_round(frame) else _is_tick
        return TICKED if len(marks) <= 2 and all(map(is_mark, marks)) else ""
    is_empty = all(not shape.is_filled or (shape.colour and lightness(shape.colour) > 230) for shape in layers)
    return UNTICKED if is_empty and any(shape.is_stroked for shape in layers) else ""


def _leads(box: Rectangle, word: Word) -> bool:
    is_level = abs(box.centre[1] - word.box.centre[1]) < 0.4 * word.size
    return is_level and -1 < word.box.left - box.right < 1.8 * word.size


def _is_frame(shape: Shape) -> bool:
    """Return whether a shape is a square, a rounded square or a circle."""
    outline = shape.outline
    return bool(outline and not outline.slants and (3 <= len(outline.sides) <= 4 or _is_round(shape)))


def _is_round(shape: Shape) -> bool:
    return bool(shape.outline and shape.outline.curves >= 12 and not shape.outline.sides and not shape.outline.slants)


def _is_tick(shape: Shape) -> bool:
    return bool(shape.outline and 1 <= shape.outline.slants <= 12 and not shape.outline.sides)
