"""Has unstructured tell headings from list items, and work out their depths and numbers.

It is given an outline of the document: its lists, and the style and list level of each paragraph. The text stays
here, since unstructured takes no account of formatting, fields or tracked changes.
"""

import copy
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import docx
from unstructured.partition import docx as partitioner

from knowledge.parsing.elements import TWIPS_PER_POINT, points
from knowledge.parsing.inline import from_symbol_font
from knowledge.parsing.word.content import Paragraph
from knowledge.parsing.word.document import Document
from knowledge.parsing.word.package import VAL, W, integer, is_set, value_of
from knowledge.parsing.word.styles import overlaid, properties_of, setting

BODY_LEVEL = 9  # The outline level of text that is no heading.
_UNNUMBERED_FORMATS = {"bullet", "none"}

# unstructured downloads a spaCy model to tell prose from other text, though both are paragraphs here.
partitioner.is_possible_narrative_text = lambda text: False


@dataclass
class Role:
    """A paragraph's place in the outline."""

    rank: int | None = None  # Of a heading; 0 for the title.
    is_item: bool = False
    depth: int = 0
    number: str = ""
    bullet: str = ""
    indent: float = 0  # Points.
    list_id: str = ""


class Lists:
    """The definitions in numbering.xml."""

    def __init__(self, root: Any) -> None:
        self.root = root
        definitions = {each.get(f"{W}abstractNumId"): each for each in root.iterfind(f"{W}abstractNum")}
        by_style = {value_of(each, "styleLink"): key for key, each in definitions.items()}
        self._levels: dict[str, dict[int, Any]] = {}
        for instance in root.iterfind(f"{W}num"):
            reference = instance.find(f"{W}abstractNumId")
            if reference is None or reference.get(VAL) not in definitions:
                continue
            # unstructured does not follow a list to the style that defines it.
            if (style := value_of(definitions[reference.get(VAL)], "numStyleLink")) and style in by_style:
                reference.set(VAL, by_style[style])
            levels = [*definitions[reference.get(VAL)].findall(f"{W}lvl")[:BODY_LEVEL], *instance.iter(f"{W}lvl")]
            self._levels[instance.get(f"{W}numId")] = {integer(each.get(f"{W}ilvl", "")): each for each in levels}

    def level_of(self, paragraph: Paragraph) -> Any:
        """Return the `w:lvl` that numbers a paragraph, or None."""
        levels = self._levels.get(setting(paragraph.properties, "numId"), {})
        if "ilvl" in paragraph.properties:
            return levels.get(integer(setting(paragraph.properties, "ilvl")))
        linked = (level for level in levels.values() if value_of(level, "pStyle") == paragraph.style.identifier)
        return next(linked, levels.get(0))

    def number_in_digits(self) -> None:
        for number_format in self.root.iter(f"{W}numFmt"):
            if number_format.get(VAL) not in (*_UNNUMBERED_FORMATS, "decimalZero"):
                number_format.set(VAL, "decimal")


def roles_of(paragraphs: Sequence[Paragraph], document: Document) -> dict[Paragraph, Role]:
    lists = Lists(document.part.root_of("numbering"))
    levels = {paragraph: lists.level_of(paragraph) for paragraph in paragraphs}
    # Outside lists, all paragraphs of a style get the same answer, so one of them is enough.
    by_style = {each.style: each for each, level in levels.items() if level is None}
    samples = {each: level for each, level in levels.items() if level is not None or by_style[each.style] is each}
    elements = _partition(samples, lists)
    numbers = {each: _number(element) for each, element in elements.items()}
    if redone := [each for each, level in samples.items() if level is not None and _needs_digits(level, numbers[each])]:
        lists.number_in_digits()
        in_digits = _partition(samples, lists)
        numbers |= {each: _number(in_digits[each]) for each in redone}
    return {
        each: _role(each, level, elements[by_style[each.style] if level is None else each], numbers.get(each, ""))
        for each, level in levels.items()
    }


def _partition(levels: dict[Paragraph, Any], lists: Lists) -> dict[Paragraph, Any]:
    """Return unstructured's element for each paragraph. Its text is the paragraph's number and an "x"."""
    outline = docx.Document()
    built_in = {style.name.lower(): style.style_id for style in outline.styles}
    outline.part.numbering_part.element[:] = copy.deepcopy(lists.root)
    end = outline.add_paragraph()
    for paragraph, level in levels.items():
        properties = end.insert_paragraph_before("x")._p.get_or_add_pPr()
        properties.style = built_in.get(paragraph.style.name)
        numbering = properties.get_or_add_numPr()
        numbering.get_or_add_numId().set(VAL, "0" if level is None else setting(paragraph.properties, "numId"))
        if level is not None:
            numbering.get_or_add_ilvl().val = integer(level.get(f"{W}ilvl", ""))
    file = io.BytesIO()
    outline.save(file)
    elements = partitioner.partition_docx(file=file, languages=[""], unique_element_ids=True)
    return dict(zip(levels, elements, strict=True))


def _number(element: Any) -> str:
    return str(element.text[:-1].strip())


def _needs_digits(level: Any, number: str) -> bool:
    """Legal numbering shows Article II as 2 in "2.1", and a number in another script is better in digits than lost."""
    is_numbered = value_of(level, "numFmt") not in _UNNUMBERED_FORMATS
    return is_numbered and (is_set(level, "isLgl") or (not number and "%" in value_of(level, "lvlText")))


def _role(paragraph: Paragraph, level: Any, element: Any, number: str) -> Role:
    role = Role(depth=element.metadata.category_depth or 0, number=number)
    outline_level = integer(setting(paragraph.properties, "outlineLvl"), BODY_LEVEL)
    if paragraph.style.name == "title":
        role.rank = 0
    elif element.category == "Title" and paragraph.style.name != "subtitle":
        role.rank = role.depth + 1
    elif 0 <= outline_level < BODY_LEVEL:
        role.rank = outline_level + 1
    indents = paragraph.properties
    if level is not None:
        role.list_id = setting(paragraph.properties, "numId")
        if value_of(level, "numFmt") == "bullet":
            font = setting(properties_of(level.find(f"{W}rPr")), "rFonts", "ascii")
            role.bullet = from_symbol_font(value_of(level, "lvlText"), font).strip()
        role.is_item = bool(number or role.bullet) or level.find(f"{W}lvlPicBulletId") is not None
        if paragraph.properties.get("ind") == paragraph.style.paragraph.get("ind"):
            indents = overlaid(indents, properties_of(level.find(f"{W}pPr")))
    elif setting(paragraph.properties, "numId") != "0":
        role.is_item = paragraph.style.name.startswith(("list bullet", "list number"))
    role.indent = points(setting(indents, "ind", "left") or setting(indents, "ind", "start"), TWIPS_PER_POINT)
    return role
