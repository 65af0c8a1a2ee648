"""Parses RTF into its groups, control words and decoded text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_WORD = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?")
_TOKEN = re.compile(
    rb"\\bin(\d{1,10}) ?|((?:\\(?!bin\d)[a-zA-Z]+(?:-?\d{1,10})? ?){1,50})|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}]+)",
    re.S,
)
MAX_REMEMBERED = 10_000  # Sequences of control words. Files repeat a few of them very often.
MAX_LEAD = 30  # Words of formatting that may come before the one that says what a group is.
_DESTINATIONS = {"pict", "fonttbl", "colortbl", "stylesheet", "info", "footnote", "header", "footer", "pntext"}
_PARSING_WORDS = {*_DESTINATIONS, "f", "plain", "deff", "uc", "fcharset", "ansicpg"}
_CHARACTERS = {
    **{"line": "\n", "tab": "\t", "emdash": "—", "endash": "–", "emspace": " ", "enspace": " ", "qmspace": " "},
    **{"bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "~": " ", "_": "-", "-": ""},
}
_CODE_PAGES = {
    **{2: "latin-1"},  # Symbol fonts, whose codes are looked up later.
    **{77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254"},
    **{163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250"},
}


class Word(NamedTuple):
    name: str
    number: int = 1


class Group:
    __slots__ = ("groups", "is_optional", "items", "name")

    def __init__(self) -> None:
        self.name = ""  # The control word that opens it.
        self.is_optional = False  # A reader that does not know it is to skip it.
        self.items: list[Group | Word | str | bytes] = []
        self.groups: list[Group] = []  # Those among its items.

    @property
    def words(self) -> dict[str, int]:
        return dict(item for item in self.items if isinstance(item, Word))

    @property
    def own_text(self) -> str:
        return "".join(item for item in self.items if isinstance(item, str))

    @property
    def text(self) -> str:
        """Its text, with that of the groups in it that are not optional."""
        pieces, pending = [], self.items[::-1]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                pieces.append(item)
            elif isinstance(item, Group) and not item.is_optional:
                pending += reversed(item.items)
        return "".join(pieces)

    def find_all(self, *names: str) -> Iterator["Group"]:
        """Yield the outermost groups in this one that have any of these names."""
        pending = self.groups[::-1]
        while pending:
            group = pending.pop()
            if group.name in names:
                yield group
            else:
                pending += reversed(group.groups)

    def find(self, *names: str) -> "Group":
        """Return the first such group, or an empty one."""
        return next(self.find_all(*names), None) or Group()


def parse_groups(data: bytes) -> Group:
    """Return the document's group. Groups that are not closed end with the file."""
    parser, position = _Parser(), 0
    while token := _TOKEN.search(data, position):
        length, words, escaped, symbol, brace, text = token.groups()
        position = token.end()
        if words:
            parser.add_words(words)
        elif length:
            parser.add_binary(data[position : position + int(length)])
            position += int(length)
        elif brace:
            parser.open() if brace == b"{" else parser.close()
        elif escaped or text or symbol in b"\\{}":
            parser.add_bytes(bytes.fromhex(escaped.decode()) if escaped else (text or symbol).translate(None, b"\r\n"))
        else:
            parser.add_word(Word("par" if symbol in b"\r\n" else symbol.decode("latin-1")))
    parser.flush()
    return parser.root


class _Parser:
    def __init__(self) -> None:
        self.root = self._group = Group()
        self._outer: list[tuple[Group, int | None, int]] = []  # Each open group, with its font and fallback length.
        self._font: int | None = None
        self._default_font: int | None = None
        self._fallback_length = 1
        self._to_skip = 0  # What is left of the stand-in that follows a \u character.
        self._encoding = "cp1252"
        self._font_encodings: dict[int | None, str] = {}
        self._undecoded = bytearray()  # Gathered, because a character may take two escapes.
        self._pieces: list[str] = []
        self._sequences: dict[bytes, tuple[list[Word], list[Word] | None]] = {}

    def open(self) -> None:
        self.flush()
        group = Group() if self._outer else self.root
        if self._outer:
            self._group.items.append(group)
            self._group.groups.append(group)
        self._outer.append((self._group, self._font, self._fallback_length))
        self._group = group

    def close(self) -> None:
        self.flush()
        if self._outer:
            self._group, self._font, self._fallback_length = self._outer.pop()

    def add_binary(self, data: bytes) -> None:
        self.flush()
        self._group.items.append(data)

    def add_bytes(self, raw: bytes) -> None:
        self._undecoded += raw[self._to_skip :]
        self._to_skip = self._to_skip and max(self._to_skip - len(raw), 0)

    def add_words(self, source: bytes) -> None:
        if source not in self._sequences:
            if len(self._sequences) >= MAX_REMEMBERED:
                self._sequences.clear()
            words = [Word(name.decode(), int(number or 1)) for name, number in _WORD.findall(source)]
            has_text = any(word.name == "u" or word.name in _CHARACTERS for word in words)
            self._sequences[source] = words, None if has_text else [w for w in words if w.name in _PARSING_WORDS]
        words, heeded = self._sequences[source]
        if heeded is None:
            for word in words:
                self.add_word(word)
        else:
            self._append(words, heeded)

    def add_word(self, word: Word) -> None:
        if word.name == "u" or word.name in _CHARACTERS:
            self._decode()
            self._pieces.append(chr(word.number % 65536) if word.name == "u" else _CHARACTERS[word.name])
            self._to_skip = self._fallback_length if word.name == "u" else 0
        elif word.name == "*":
            self._group.is_optional |= not self._group.items
        else:
            self._append([word], [word])

    def _append(self, words: list[Word], heeded: list[Word]) -> None:
        self.flush()
        if not self._group.items:
            self._group.name = words[0].name
        self._group.items += words
        for word in heeded:
            self._heed(word)

    def _heed(self, word: Word) -> None:
        match word.name:
            case name if name in _DESTINATIONS and len(self._group.items) < MAX_LEAD:
                if not (self._group.groups or self._group.own_text.strip()):
                    self._group.name = name
            case "f":
                self._font = word.number
            case "plain":
                self._font = self._default_font
            case "deff":
                self._font = self._default_font = word.number
            case "uc":
                self._fallback_length = max(word.number, 0)
            case "fcharset" if word.number in _CODE_PAGES:
                self._font_encodings[self._font] = _CODE_PAGES[word.number]
            case "ansicpg":
                with suppress(LookupError):
                    self._encoding = codecs.lookup(f"cp{word.number}").name

    def flush(self) -> None:
        self._to_skip = 0
        if self._undecoded or self._pieces:
            self._decode()
            text, self._pieces = "".join(self._pieces), []
            if not text.isascii():  # Characters beyond the basic plane come as two halves.
                text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="ignore")
            self._group.items.append(text)

    def _decode(self) -> None:
        if self._undecoded:
            encoding = self._font_encodings.get(self._font, self._encoding)
            self._pieces.append(self._undecoded.decode(encoding, errors="replace"))
            self._undecoded = bytearray()
