"""The shapes on a slide or a drawing's page."""

from dataclasses import dataclass, field
from enum import Enum, auto

from knowledge.parsing.colours import WHITE, Fill
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.omissions import Unread
from knowledge.parsing.office.pictures import Picture
from knowledge.parsing.office.text import Paragraph
from knowledge.text.blocks import Block

MIN_BACKDROP_WIDTH = 150  # Points. Body text is not set on a narrower shape or picture.


class Role(Enum):
    TITLE = auto()
    FOOTER = auto()
    OTHER = auto()


@dataclass(eq=False)
class TextFrame:
    """The text of a shape or of a table's cell."""

    paragraphs: list[Paragraph] = field(default_factory=list)
    area: Area | None = None
    fill: Fill = None  # A cell's own.
    anchor: float = 0  # The share of the spare height that is above the text.
    wraps: bool = True
    insets: tuple[float, float] = (7.2, 3.6)  # At the sides, and at the top and bottom.
    column_span: int = 1


@dataclass(eq=False)
class Shape:
    area: Area | None = None
    groups: tuple[Area, ...] = ()  # The areas of those that it is in, from the outermost.
    role: Role = Role.OTHER
    fill: Fill = None
    is_rectangle: bool = False  # It fills its area, but for rounded corners.
    is_upright: bool = True  # Neither turned nor mirrored, and its text runs across in one column.
    is_hidden: bool = False
    is_animated: bool = False
    text: TextFrame = field(default_factory=TextFrame)
    rows: list[list[TextFrame]] = field(default_factory=list)  # A cell that spans rows is in each.
    header_rows: int = 0
    picture: Picture | None = None
    blocks: list[Block] = field(default_factory=list)  # Of a chart or an equation.
    unread: Unread | None = None

    @property
    def frames(self) -> list[TextFrame]:
        return list(dict.fromkeys([self.text, *(cell for row in self.rows for cell in row)]))

    @property
    def has_words(self) -> bool:
        return bool(self.blocks) or any(each.has_words for frame in self.frames for each in frame.paragraphs)


@dataclass
class Slide:
    shapes: list[Shape]  # From back to front.
    area: Area | None = None
    background: Fill = WHITE
    master_shapes: list[Shape] = field(default_factory=list)  # They lie behind its own.
    notes: list[Paragraph] = field(default_factory=list)
    is_hidden: bool = False
    name: str = ""  # What links to it call it.

    @property
    def has_content(self) -> bool:
        has_notes = any(paragraph.has_words for paragraph in self.notes)
        return has_notes or any(shape.has_words or shape.picture for shape in self.shapes)
