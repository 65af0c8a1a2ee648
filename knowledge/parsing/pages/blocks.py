"""Groups lines into headings, paragraphs, warnings, list items, code and table rows."""

import itertools
import re
from collections import Counter
from statistics import median

from knowledge.parsing.pages.code import code_block, continues_code
from knowledge.parsing.pages.labelled_values import SAMPLE_ROWS
from knowledge.parsing.pages.lines import LEADER, MARKER, RIGHT_TO_LEFT, UNSPACED, Line, joined_marks, moved
from knowledge.parsing.pages.lists import set_depths
from knowledge.parsing.pages.table_rows import TableAssembler
from knowledge.parsing.prose import is_warning_label, is_warning_text
from knowledge.text.blocks import Block, Kind

MAX_HEADING_LENGTH = 150
_SENTENCE_END = re.compile(r"""[.!?:。！？؟]["'”’)]?$""")


def assemble(lines: list[Line]) -> list[Block]:
    return _Assembler(lines).blocks() if lines else []


class _Assembler:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.tables = TableAssembler()
        styles: Counter[tuple[float, bool]] = Counter()
        for line in lines:
            styles[line.size, line.is_bold] += 1 if line.is_row else len(line.text)
        self.body_size, self.body_is_bold = styles.most_common(1)[0][0]
        self.words = {word.lower() for line in lines for word in re.findall(r"\w+(?:-\w+)*", line.text)}
        pitches = [
            (above.box.bottom - below.box.bottom) / above.size
            for above, below in itertools.pairwise(lines)
            if above.size == below.size > 0 and below.text[:1].islower() and above.box.bottom > below.box.bottom
        ]
        # How far apart the lines of one paragraph stand, in font sizes.
        self.pitch = min(median(pitches), 2.4) if pitches else 1.3

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        openings: list[tuple[Block, Line]] = []
        index = 0
        while index < len(self.lines):
            line, count, end = self.lines[index], len(blocks), index + 1
            if line.is_row:
                self.tables.add_row(blocks, line, self.lines[end : end + SAMPLE_ROWS])
            elif blocks and _heads_warning(blocks[-1], line):
                blocks[-1].kind = Kind.WARNING
                self._extend(blocks[-1], line)
            elif blocks and not blocks[-1].cells and self._continues(index, blocks[-1]):
                self._extend(blocks[-1], line)
            elif line.code:
                while (
                    end < len(self.lines)
                    and not self.lines[end].is_row
                    and continues_code(*self.lines[end - 1 : end + 1])
                ):
                    end += 1
                blocks.append(code_block(self.lines[index:end]))
            else:
                blocks.append(self._open(line))
            openings += [(block, line) for block in blocks[count:]]
            index = end
        for block in blocks:
            if block.kind == Kind.HEADING and not _reads_as_heading(block.text):
                block.kind, block.level = Kind.PARAGRAPH, 0
            is_prose = block.kind == Kind.PARAGRAPH or (block.kind == Kind.HEADING and ":" in block.text)
            if is_prose and is_warning_text(block.text):
                block.kind = Kind.WARNING
        set_depths(openings)
        ranks = sorted({block.level for block in blocks if block.kind == Kind.HEADING})
        for block in blocks:
            if block.kind == Kind.HEADING:
                block.level = ranks.index(block.level) + 1
        return blocks

    def _open(self, line: Line) -> Block:
        text, kind, level = line.text, Kind.PARAGRAPH, 0
        stands_out = line.is_bold and not self.body_is_bold and line.size >= self.body_size
        if line.size >= 1.15 * self.body_size or stands_out:
            kind, level = Kind.HEADING, -round(line.size * 2)  # Ranked once all sizes are known.
        elif marker := MARKER.match(text):
            kind = Kind.ITEM
            if marker["bullet"] or marker["joined"]:
                text = f"- {text[marker.end() :].lstrip()}"
        shift = len(text) - len(line.text)
        marks = [mark._replace(start=max(mark.start, 0)) for mark in moved(line.marks, shift)]
        return Block(kind, text, level, line.page, boxes=[line.box_of(0, text)], marks=marks)

    def _continues(self, index: int, block: Block) -> bool:
        above, line = self.lines[index - 1], self.lines[index]
        is_finished = bool(_SENTENCE_END.search(above.text))
        if block.kind == Kind.CODE or (line.code and (is_finished or self._had_room(index))):
            return False
        is_caseless = RIGHT_TO_LEFT.match(line.text) and not self._had_room(index)
        runs_on = not is_finished and bool(line.text[0].islower() or is_caseless)
        marker = MARKER.match(line.text)
        if (
            above.is_row
            or LEADER in above.text
            or (is_finished and (is_warning_text(line.text) or line.text[0] in "⁰¹²³⁴⁵⁶⁷⁸⁹"))
            or abs(above.size - line.size) > 0.1 * line.size
            or (marker and (block.kind == Kind.ITEM or is_finished))
        ):
            return False
        if (marker and (marker["bullet"] or marker["joined"])) or (above.is_bold != line.is_bold and not runs_on):
            return False
        drop = above.box.bottom - line.box.bottom
        if line.page != above.page or drop <= 0:  # A new page or column.
            return runs_on
        if drop > (self.pitch + 0.3) * line.size:
            return False
        return runs_on or not self._had_room(index)

    def _had_room(self, index: int) -> bool:
        """Return whether the line's first word would have fitted on the line above, so the break was meant."""
        above, line = self.lines[index - 1], self.lines[index]
        nearby = self.lines[max(index - 6, 0) : index + 6]
        edge = max(
            other.box.right
            for other in nearby
            if (other.box.left < above.box.right and above.box.left < other.box.right) or other is above
        )
        first_word = 1 if UNSPACED.match(line.text) else len(line.text.split()[0])
        is_short = (
            len(above.text) < 30 and above.size < 1.15 * self.body_size and edge - above.box.left < 14 * above.size
        )
        return is_short or edge - above.box.right > (first_word + 2) * 0.6 * line.size

    def _extend(self, block: Block, line: Line) -> None:
        broken = re.search(r"(\w+)-$", block.text[-60:])
        rest = re.match(r"\w+", line.text)
        if broken and rest:
            if self._is_one_word(broken[1], rest[0]):
                block.text = block.text[:-1]
                block.boxes[-1] = block.boxes[-1]._replace(end=len(block.text))
        elif not (UNSPACED.match(block.text[-1]) and UNSPACED.match(line.text)):
            block.text += " "
        if marks := line.marks:
            block.marks = joined_marks(block.marks, marks, len(block.text))
        block.boxes.append(line.box_of(len(block.text), line.text))
        block.text += line.text

    def _is_one_word(self, head: str, tail: str) -> bool:
        """Return whether a line-end hyphen only splits a word, using the rest of the file as the dictionary."""
        if (head + tail).lower() in self.words:
            return True
        return head.isalpha() and tail.islower() and f"{head}-{tail}".lower() not in self.words


def _heads_warning(block: Block, line: Line) -> bool:
    """Return whether the block is only a word such as "Caution", and the line starts the paragraph that it heads."""
    is_prose = block.kind != Kind.CODE and not (line.code or MARKER.match(line.text))
    return is_prose and line.page == block.page and is_warning_label(block.text)


def _reads_as_heading(text: str) -> bool:
    return len(text) <= MAX_HEADING_LENGTH and not text.endswith((".", ",", ";")) and any(map(str.isalpha, text))
