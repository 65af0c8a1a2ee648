"""Walks the groups of an RTF file, and writes what each shows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from knowledge.parsing.colours import UNKNOWN, Fill, is_black
from knowledge.parsing.elements import TWIPS_PER_POINT, too_deep
from knowledge.parsing.inline import has_words, superscript
from knowledge.parsing.office.fields import Instruction
from knowledge.parsing.office.margins import PAGE_NUMBER, with_margins
from knowledge.parsing.office.omissions import EQUATION_PROGRAMS, UNREAD_EQUATION, Hidden, Unread
from knowledge.parsing.office.pictures import MIN_LENGTH_IN_MARGIN, Picture
from knowledge.parsing.office.tables import as_notes
from knowledge.parsing.office.text import Run
from knowledge.parsing.office.writer import Writer
from knowledge.parsing.rtf.drawings import OPAQUE, Drawing, backgrounds, picture_of
from knowledge.parsing.rtf.equations import equation_text
from knowledge.parsing.rtf.fields import form_value
from knowledge.parsing.rtf.formatting import FORMATTING_WORDS, State, Tables
from knowledge.parsing.rtf.groups import Group, Word
from knowledge.parsing.rtf.story import TABLE_WORDS, Story
from knowledge.text.blocks import Block, Kind

MAX_NESTING = 40  # Of fields, notes and shapes within each other.
_SKIPPED = {
    *("fonttbl", "colortbl", "stylesheet", "info", "objdata", "fldinst", "sp", "shprslt", "nonesttables", "annotation"),
    *("xe", "tc", "tcn", "nonshppict", "mmathPr", "mmathPict", "listtable", "listoverridetable", "pn", "revtbl"),
    *("ftnsep", "ftnsepc", "ftncn", "aftnsep", "aftnsepc", "aftncn"),
}
_MARGINS = {part + side for part in ("header", "footer") for side in ("", "l", "r", "f")}
_STRUCTURE_WORDS = {*TABLE_WORDS, "par", "sect", "nestrow", "cell", "row", "nestcell", "page", "column", "chpgn"}
_ENTERED = {"shppict", "do", "ud"}  # Read even though \* marks them as safe to ignore.
_SPECIAL = {
    *_MARGINS,
    *("field", "footnote", "dptxbxtext", "shp", "shpgrp", "pict", "object", "listtext", "pntext", "bkmkstart", "upr"),
    *("mmath", "moMath", "moMathPara"),
}


class Reader:
    def __init__(self, document: Group, writer: Writer) -> None:
        self._document, self._writer, self._omissions = document, writer, writer.omissions
        self._tables = Tables(document)
        self._page, self._behind_shapes = backgrounds(document)
        self._margins: dict[str, list[Block]] = {"header": [], "footer": []}
        self._settings = document.words
        self._nesting = 0
        if "paperw" in self._settings:
            margins = self._settings.get("margl", 1800) + self._settings.get("margr", 1800)
            writer.text_width = (self._settings["paperw"] - margins) / TWIPS_PER_POINT

    def read(self) -> list[Block]:
        body = self._story(self._document, self._page)
        return with_margins(body, self._margins["header"], self._margins["footer"])

    def _story(self, group: Group, background: Fill, is_margin: bool = False) -> list[Block]:
        story = Story(self._writer, self._tables, background, is_margin)
        return story.finish(self._walk(group, State(), story))

    def _walk(self, group: Group, state: State, story: Story) -> State:
        """Write a group's content, and return the formatting at its end."""
        self._enter()
        stack: list[tuple[Iterator[Group | Word | str | bytes], State]] = [(iter(group.items), state)]
        while stack:
            items, state = stack[-1]
            for item in items:
                if isinstance(item, Word):
                    if item.name in FORMATTING_WORDS:
                        state.apply(item)
                    elif item.name in _STRUCTURE_WORDS:
                        self._apply(item, state, story)
                elif isinstance(item, str):
                    self._write(item, state, story)
                elif isinstance(item, bytes) or item.name in _SKIPPED:
                    continue
                elif item.name in _SPECIAL:
                    if not state.is_deleted:
                        self._read_special(item, state.copy(), story)
                elif item.name in _ENTERED or not item.is_optional:
                    stack.append((iter(item.items), state.copy()))
                    break
            else:
                stack.pop()
        self._nesting -= 1
        return state

    def _enter(self) -> None:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise too_deep(MAX_NESTING)

    def _apply(self, word: Word, state: State, story: Story) -> None:
        if word.name in ("par", "sect", "nestrow"):
            if not state.is_deleted:
                story.end_paragraph(state)
        elif word.name == "cell":
            story.end_cell(state)
        elif word.name == "row":
            story.end_row()
        elif word.name in TABLE_WORDS:
            story.define_row(word)
        elif word.name in ("nestcell", "page", "column"):
            self._write(" ", state, story)
        elif word.name == "chpgn":
            self._write(PAGE_NUMBER * story.is_margin, state, story)

    def _write(self, text: str, state: State, story: Story) -> None:
        if not state.is_deleted:
            story.paragraph.runs.append(Run(text, self._tables.format(state)))

    def _read_special(self, group: Group, state: State, story: Story) -> None:
        style, paragraph = self._tables.format(state), story.paragraph
        match group.name:
            case "field":
                self._read_field(group, state, story)
            case "listtext" | "pntext":
                for word in (item for each in (group, *group.groups) for item in each.items if isinstance(item, Word)):
                    state.apply(word)
                story.set_marker(group.text, self._tables.format(state).font)
            case "bkmkstart":
                paragraph.runs.append(Run("", style, group.text.strip()))
            case "upr":  # It holds its text twice: in the code page, and in Unicode.
                self._walk(group.find("ud"), state, story)
            case "mmath" | "moMath" | "moMathPara":
                behind = UNKNOWN if state.is_in_table else story.background  # A cell's shading may come later.
                text = equation_text(group, state, partial(self._shown, behind))
                paragraph.runs.append(Run(text, style._replace(font="", shift=0)))
            case name if name in _MARGINS:
                needed = {"f": "titlepg", "l": "facingp"}.get(name[6:])
                if needed is None or needed in self._settings:
                    self._margins[name[:6]] += self._story(group, self._page, is_margin=True)
            case _ if style.is_hidden and self._omissions.leaves_out(Hidden.TEXT):
                pass
            case "footnote" | "pict" | "object" if style.is_struck:
                self._writer.context.has_struck_text = True
            case "footnote":
                self._read_note(group, story)
            case "dptxbxtext":
                paragraph.attached += self._story(group, UNKNOWN, story.is_margin)
            case "pict":
                self._add_picture(picture_of(group), story)
            case "object" if group.find("objclass").text.startswith(EQUATION_PROGRAMS):
                self._add_unread_equation(state, story)
            case "object":
                self._omissions.note_unread(Unread.OBJECT)
                self._walk(group.find("result"), state, story)
            case _:
                self._read_shape(Drawing(group), story, self._behind_shapes)

    def _shown(self, background: Fill, text: str, state: State) -> str:
        return self._writer.shown_text(Run(text, self._tables.format(state)._replace(font="", shift=0)), background)

    def _read_field(self, group: Group, state: State, story: Story) -> None:
        source = group.find("fldinst")
        field = Instruction.parse(source.text)
        if field.is_page_number and story.is_margin:
            self._write(PAGE_NUMBER, state, story)
        elif field.name == "EQ":
            self._add_unread_equation(state, story)
        elif (value := field.symbol or form_value(field.name, source.find("formfield"))) is not None:
            story.paragraph.runs.append(Run(value, self._tables.format(state)._replace(font="")))
        else:
            self._walk(group, replace(state, link=field.link or state.link), story)

    def _add_unread_equation(self, state: State, story: Story) -> None:
        self._omissions.warn_of_old_equation()
        story.paragraph.runs.append(Run(UNREAD_EQUATION, self._tables.format(state)._replace(font="", shift=0)))

    def _read_note(self, note: Group, story: Story) -> None:
        runs, blocks = story.paragraph.runs, self._story(note, self._page, story.is_margin)
        mark = superscript(runs[-1].text) if runs and runs[-1].format.shift > 0 else ""
        if mark and blocks and blocks[0].text.lstrip().startswith(mark):  # A typed mark, which opens the note as well.
            del runs[-1]
            blocks[0].text = blocks[0].text.replace(mark, " " * len(mark), 1)
        story.paragraph.attached += as_notes(blocks)

    def _add_picture(self, picture: Picture, story: Story) -> None:
        if not story.is_margin or picture.length >= MIN_LENGTH_IN_MARGIN:
            story.paragraph.attached += self._writer.pictures.blocks(picture)

    def _read_shape(self, shape: Drawing, story: Story, behind: Fill) -> None:
        boxes = [each for each in shape.instructions.groups if each.name == "shptxt"]
        is_worded = any(has_words(box.text) for box in shape.instructions.find_all("shptxt"))
        if shape.number("fHidden") and self._omissions.leaves_out(Hidden.SHAPE, is_worded or "pib" in shape.properties):
            return
        if "pib" in shape.properties:
            picture = picture_of(shape.properties["pib"].find("pict"), shape.text("wzDescription"))
            picture = replace(picture, length=max(shape.area.width, shape.area.height) or picture.length)
            left, top, right, bottom = (
                shape.number(f"cropFrom{side}") / OPAQUE for side in ("Left", "Top", "Right", "Bottom")
            )
            self._add_picture(
                replace(picture, crop=(left, top, right, bottom)) if left + top + right + bottom else picture, story
            )
        if (word_art := shape.text("gtextUNICODE")) and story.is_margin:
            self._writer.watermarks[word_art] = None
        elif word_art:
            story.paragraph.attached.append(Block(Kind.PARAGRAPH, word_art))
        if not is_worded and is_black(shape.fill) and shape.is_rectangle and shape.is_over_text:
            is_placed = shape.is_placed_from_paragraph(opens_it=not story.paragraph.runs)
            self._writer.add_bar(story.paragraph, shape.area, is_placed)
        for box in boxes:
            story.paragraph.attached += self._story(box, shape.fill or behind, story.is_margin)
        self._enter()
        for member in shape.instructions.groups:
            if member.name in ("shp", "shpgrp"):
                self._read_shape(Drawing(member), story, UNKNOWN)
        self._nesting -= 1
