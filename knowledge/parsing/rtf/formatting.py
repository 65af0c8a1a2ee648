"""Resolves control words through the file's tables of fonts, colours and styles."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from knowledge.parsing.colours import BLACK, UNKNOWN, Colour, Fill
from knowledge.parsing.office.paragraphs import is_code_style
from knowledge.parsing.office.text import Format
from knowledge.parsing.rtf.groups import Group, Word

MAX_ANCESTORS = 50
MIN_SHIFT = 4  # Half points. Converters from PDF move ordinary text by less.
_CHARACTER_WORDS = {
    *("cs", "f", "fs", "cf", "cb", "highlight", "chcbpat", "chcfpat", "chshdng", "v", "deleted", "mvf"),
    *("strike", "striked", "up", "dn", "outl", "shad", "embo", "impr"),
}
_PARAGRAPH_WORDS = {"s", "outlinelevel", "intbl", "itap", "ls", "ilvl", "cbpat", "cfpat", "shading", "li"}
_SCRIPTS = {"super": 1, "sub": -1, "nosupersub": 0}
_ALIGNMENTS = {"ql": 0, "qj": 0, "qc": 1, "qr": 2}  # In halves of a line's spare room.
FORMATTING_WORDS = {*_CHARACTER_WORDS, *_PARAGRAPH_WORDS, *_SCRIPTS, *_ALIGNMENTS, "plain", "pard"}


@dataclass
class State:
    """The formatting that is in force. It ends with its group."""

    character: dict[str, int] = field(default_factory=dict)
    paragraph: dict[str, int] = field(default_factory=dict)
    link: str = ""

    def copy(self) -> "State":
        return State(self.character.copy(), self.paragraph.copy(), self.link)

    def apply(self, word: Word) -> None:
        name, number = word
        if name in _CHARACTER_WORDS:
            self.character[name] = number
        elif name in _PARAGRAPH_WORDS:
            self.paragraph[name] = number
        elif name == "plain":
            self.character.clear()
        elif name == "pard":
            self.paragraph.clear()
        elif name in _SCRIPTS:
            self.character["script"] = _SCRIPTS[name] * bool(number)
        elif name in _ALIGNMENTS:
            self.paragraph["alignment"] = _ALIGNMENTS[name]

    @property
    def is_deleted(self) -> bool:
        return bool(self.character.get("deleted") or self.character.get("mvf"))

    @property
    def is_in_table(self) -> bool:
        return bool(self.paragraph.get("intbl") or self.paragraph.get("itap"))


@dataclass
class Style:
    name: str = ""
    state: State = field(default_factory=State)


class Tables:
    def __init__(self, document: Group) -> None:
        self._default_font = document.words.get("deff", 0)
        self._fonts = _fonts(document.find("fonttbl"))
        self._colours = _colours(document.find("colortbl"))
        self._styles = _styles(document.find("stylesheet"))
        self._formats: dict[tuple[object, ...], Format] = {}

    def paragraph_style(self, state: State) -> Style:
        return self._styles.get(("s", state.paragraph.get("s", 0))) or Style()

    def shading(self, words: Mapping[str, int], fill: str, ink: str, share: str) -> Fill:
        """Return the colour of a shading, given the names of the words for its parts."""
        density = words.get(share, 0)
        if not density:
            return self._colours.get(words.get(fill, -1))
        return self._colours.get(words.get(ink, -1)) or BLACK if density >= 10_000 else UNKNOWN

    def format(self, state: State) -> Format:
        key = (state.link, *state.character.items(), *state.paragraph.items())
        if key not in self._formats:
            self._formats[key] = self._format(state)
        return self._formats[key]

    def _format(self, state: State) -> Format:
        paragraph = self.paragraph_style(state)
        character = self._styles.get(("cs", state.character.get("cs", -1))) or Style()
        words = paragraph.state.character | character.state.character | state.character
        has_effect = any(words.get(effect) for effect in ("outl", "shad", "embo", "impr"))
        rise = words.get("up", 0) - words.get("dn", 0)
        # Zero turns highlighting off, even where the table of colours has no entry for "automatic".
        highlight = words.get("highlight") or words.get("cb") or -1
        shading = self.shading(words, "chcbpat", "chcfpat", "chshdng")
        return Format(
            font=self._fonts.get(words.get("f", self._default_font), ""),
            size=words.get("fs", 24) / 2,
            colour=None if has_effect else self._colours.get(words.get("cf") or -1),
            highlight=self._colours.get(highlight) or (None if shading is UNKNOWN else shading),
            shading=(UNKNOWN if shading is UNKNOWN else None)
            or self.shading(paragraph.state.paragraph | state.paragraph, "cbpat", "cfpat", "shading"),
            shift=words.get("script") or (rise >= MIN_SHIFT) - (rise <= -MIN_SHIFT),
            link=state.link,
            has_code_style=is_code_style(paragraph.name) or is_code_style(character.name),
            is_struck=bool(words.get("strike") or words.get("striked")),
            is_hidden=bool(words.get("v")),
        )


def _fonts(table: Group) -> dict[int, str]:
    fonts, number = {}, 0
    for entry in (table, *table.groups):
        for item in entry.items:
            if isinstance(item, Word) and item.name == "f":
                number = item.number
            elif isinstance(item, str) and (name := item.strip("; ")):
                fonts[number] = name
    return fonts


def _colours(table: Group) -> dict[int, Colour]:
    colours, index = {}, 0
    channels: dict[str, int] = {}
    for item in table.items:
        if isinstance(item, Word) and item.name in ("red", "green", "blue"):
            channels[item.name] = min(max(item.number, 0), 255)
        elif isinstance(item, str) and ";" in item:
            if channels and index:
                colours[index] = channels.get("red", 0), channels.get("green", 0), channels.get("blue", 0)
            index, channels = index + item.count(";"), {}
    return colours


def _styles(sheet: Group) -> dict[tuple[str, int], Style]:
    entries = {}
    for entry in sheet.groups:
        words = entry.words
        kind = next((kind for kind in ("cs", "ts", "ds") if kind in words), "s")
        entries[kind, words.get(kind, 0)] = entry, words.get("sbasedon")
    styles = {}
    for key, (entry, parent) in entries.items():
        chain = [entry]
        while parent is not None and (key[0], parent) in entries and len(chain) < MAX_ANCESTORS:
            ancestor, parent = entries[key[0], parent]
            chain.append(ancestor)
        styles[key] = Style(entry.own_text.strip("; "))
        for each in reversed(chain):
            for item in each.items:
                if isinstance(item, Word) and item.name not in ("plain", "pard"):
                    styles[key].state.apply(item)
    return styles
