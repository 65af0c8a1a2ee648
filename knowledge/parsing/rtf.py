"""Reads Rich Text Format. The libraries for it drop footnotes and text boxes, and keep deleted text."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.S)
_SKIPPED = {
    *("colortbl", "info", "pict", "objdata", "fldinst", "sp", "shprslt", "nonesttables", "annotation", "xe", "tc"),
    *(part + side for part in ("header", "footer") for side in ("", "l", "r", "f")),
}
_ASIDES = {"footnote", "shptxt", "dptxbxtext"}
_ENTERED = {*_ASIDES, "shpinst", "do"}  # Read even though \* marks them as safe to ignore.
_CHARACTERS = {
    **{"line": "\n", "tab": " ", "nestcell": " ", "emdash": "—", "endash": "–", "emspace": " ", "enspace": " "},
    **{"bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "~": " ", "_": "-"},
}
_CODE_PAGES = {
    **{77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254"},
    **{163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250"},
}


def read(path: Path, context: Context) -> Reading:
    return Reading(_Reader().read(path.read_bytes()))


@dataclass
class _Story:
    """A flow of paragraphs: the body, a note or a text box."""

    blocks: list[Block] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    marker: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    asides: list[Block] = field(default_factory=list)

    def take_text(self) -> str:
        text, self.pieces = "".join(self.pieces), []
        # Characters beyond the basic plane come as two halves.
        return text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="ignore")

    def end_paragraph(self, heading_level: int | None = None) -> None:
        text, marker, self.marker = self.take_text(), "".join(self.marker).strip(), []
        self.blocks += table_blocks(self.rows)
        if heading_level is not None:
            self.blocks.append(Block(Kind.HEADING, f"{marker} {text}", heading_level))
        elif marker and text.strip():
            self.blocks.append(Block(Kind.ITEM, f"{marker if re.search(r'[0-9.)]', marker) else '-'} {text}"))
        else:
            self.blocks.append(Block(Kind.PARAGRAPH, text))
        self.blocks += self.asides
        self.rows, self.asides = [], []


@dataclass
class _Group:
    story: _Story
    destination: str = ""  # Empty for ordinary text.
    font: int = 0
    style: int = 0
    outline_level: int | None = None
    fallback_length: int = 1
    in_table: bool = False
    is_hidden: bool = False
    is_deleted: bool = False


class _Reader:
    def __init__(self) -> None:
        self.groups = [_Group(_Story())]
        self.encoding = "cp1252"
        self.font_encodings: dict[int, str] = {}
        self.style_names: dict[int, str] = {}
        self.undecoded = bytearray()  # Gathered, because a character may take two escapes.
        self.to_skip = 0  # What is left of the stand-in that follows a \u character.

    def read(self, data: bytes) -> list[Block]:
        position, is_optional = 0, False
        while token := _TOKEN.search(data, position):
            word, number, escaped, symbol, brace, text = token.groups()
            position = token.end()
            if escaped or text or symbol in {b"\\", b"{", b"}"}:
                raw = bytes.fromhex(escaped.decode()) if escaped else text or symbol
                self.undecoded += raw[self.to_skip :]
                self.to_skip = max(self.to_skip - len(raw), 0)
                continue
            self._flush()
            name = (word or symbol or b"").decode("latin-1")
            if brace:
                self._open() if brace == b"{" else self._close()
            elif name == "bin":
                position += max(int(number or 0), 0)
            elif name in _SKIPPED or (is_optional and name not in _ENTERED):
                self.groups[-1].destination = "skipped"
            elif self.groups[-1].destination != "skipped":
                self._apply(name, int(number or 1))
            is_optional = name == "*"
        self._flush()
        while len(self.groups) > 1:
            self._close()
        body = self.groups[0].story
        body.rows.append(body.cells)
        body.end_paragraph()
        return body.blocks

    def _open(self) -> None:
        self.groups.append(replace(self.groups[-1]))

    def _close(self) -> None:
        if len(self.groups) > 1 and (story := self.groups.pop().story) is not self.groups[-1].story:
            story.end_paragraph()
            self.groups[-1].story.asides += story.blocks

    def _apply(self, word: str, number: int) -> None:
        group = self.groups[-1]
        if word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word == "u":
            self._write(chr(number % 65536))
            self.to_skip = group.fallback_length
        elif word in _ASIDES:
            group.story, group.in_table, group.style, group.outline_level = _Story(), False, 0, None
        elif word in {"fonttbl", "stylesheet", "listtext", "pntext"}:
            group.destination = word
        elif word in {"par", "sect", "\n", "\r", "cell", "row"} and not group.destination:
            self._end(word)
        else:
            self._set(word, number)

    def _end(self, word: str) -> None:
        group, story = self.groups[-1], self.groups[-1].story
        if word == "cell":
            story.cells.append(story.take_text())
            story.marker = []
        elif word == "row":
            story.rows.append(story.cells)
            story.cells = []
        elif group.in_table:
            self._write(" ")
        else:
            style = re.fullmatch(r"title;|heading (\d);", self.style_names.get(group.style, "").strip().lower())
            story.end_paragraph(int(style[1] or 0) if style else group.outline_level)

    def _set(self, word: str, number: int) -> None:
        group = self.groups[-1]
        match word:
            case "ansicpg":
                with suppress(LookupError):
                    self.encoding = codecs.lookup(f"cp{number}").name
            case "fcharset" if number in _CODE_PAGES:
                self.font_encodings[group.font] = _CODE_PAGES[number]
            case "f":
                group.font = number
            case "s":
                group.style = number
            case "uc":
                group.fallback_length = number
            case "outlinelevel" if number < 9:
                group.outline_level = number + 1
            case "intbl":
                group.in_table = True
            case "v":
                group.is_hidden = bool(number)
            case "deleted" | "mvf":
                group.is_deleted = bool(number)
            case "plain":
                group.is_hidden = group.is_deleted = False
            case "pard":
                group.style, group.outline_level, group.in_table = 0, None, False

    def _flush(self) -> None:
        if self.undecoded:
            encoding = self.font_encodings.get(self.groups[-1].font, self.encoding)
            self._write(self.undecoded.decode(encoding, errors="replace"))
        self.undecoded, self.to_skip = bytearray(), 0

    def _write(self, text: str) -> None:
        group = self.groups[-1]
        if group.destination == "stylesheet":
            self.style_names[group.style] = text
        elif group.destination in {"listtext", "pntext"}:
            group.story.marker.append(text)
        elif not (group.destination or group.is_hidden or group.is_deleted):
            group.story.pieces.append(text)
