"""The state that the readers of one Word file's paragraphs, tables and drawings share."""

from dataclasses import dataclass, field
from typing import Any

from knowledge.parsing.colours import WHITE, Colour, parse_colour
from knowledge.parsing.office.omissions import Omissions
from knowledge.parsing.reading import Context
from knowledge.parsing.word.formatting import Formatting, formatting_of
from knowledge.parsing.word.package import Part, W, value_of
from knowledge.parsing.word.styles import Style, Styles, properties_of, setting
from knowledge.parsing.word.theme import Theme


@dataclass(frozen=True)
class Surroundings:
    """What a paragraph or table takes from where it stands."""

    part: Part
    background: Colour | None
    table_style: Style = field(default_factory=Style)
    is_body: bool = True  # Not a text box, note, header or footer, which have no page breaks and no notes.
    is_margin: bool = False  # A header or footer.


class Document:
    def __init__(self, part: Part, context: Context) -> None:
        self.part, self.context = part, context
        self.styles = Styles(part.root_of("styles"))
        self.theme = Theme(part.root_of("theme"))
        self.omissions = Omissions(context)
        # Only a program that has laid the pages out records where they break.
        self.page = None if part.root.find(f".//{W}lastRenderedPageBreak") is None else 1
        self.watermarks: dict[str, None] = {}
        self.seen: set[Any] = set()  # Parts and notes, which are read only where they first appear.
        self._formattings: dict[tuple[Any, ...], Formatting] = {}
        self._notes = {
            (kind, note.get(f"{W}id")): (notes, note)
            for kind in ("footnote", "endnote")
            if (notes := part.of_kind(f"{kind}s"))
            for note in notes.root
        }

    @property
    def page(self) -> int | None:
        """The page that is being read."""
        return self.omissions.page

    @page.setter
    def page(self, page: int | None) -> None:
        self.omissions.page = page

    @property
    def page_colour(self) -> Colour | None:
        background = self.part.root.find(f"{W}background")
        if background is None:
            return WHITE
        return None if len(background) else parse_colour(background.get(f"{W}color", "")) or WHITE

    def formatting(self, properties: Any, paragraph: Style, table: Style, background: Colour | None) -> Formatting:
        """Return the meaning of a `w:rPr`, which may be None."""
        stated = () if properties is None else tuple((each.tag, *each.items()) for each in properties.iter())
        key = (stated, paragraph, table, background)
        if key not in self._formattings:
            direct = properties_of(properties)
            character = self.styles.get("character", setting(direct, "rStyle"))
            resolved = self.styles.of_run(direct, paragraph, table)
            self._formattings[key] = formatting_of(resolved, character, background, self.theme)
        return self._formattings[key]

    def note(self, kind: str, identifier: str) -> tuple[Part, Any] | None:
        return self._notes.pop((kind, identifier), None)

    def turn_page(self) -> None:
        self.page = self.page and self.page + 1

    def start_section(self, section: Any) -> None:
        """Count the blank page that comes before a section that must start on an odd or an even one."""
        if self.page and value_of(section, "type") == ("oddPage" if self.page % 2 else "evenPage"):
            self.turn_page()
