"""Recovers the HTML that Outlook wraps in rich text when it stores a message (MS-OXRTFEX)."""

import html
import re
from dataclasses import dataclass, replace

from knowledge.parsing.decoding import decode

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2})+)|\\(.)|([{}])|([^\\{}\r\n]+)", re.S)
_SKIPPED = {b"fonttbl", b"colortbl", b"stylesheet", b"pntext", b"listtext"}
_CHARACTERS = {
    **{b"par": "\n", b"line": "\n", b"tab": "\t", b"emdash": "—", b"endash": "–", b"bullet": "•", b"~": "\xa0"},
    **{b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”", b"_": "-"},
    **{b"\\": "\\", b"{": "{", b"}": "}"},
}


@dataclass
class _Group:
    is_markup: bool = False
    is_skipped: bool = False
    is_rtf_only: bool = False
    fallback_length: int = 1


def html_in_rtf(data: bytes) -> str:
    """Return the HTML, or "" if the rich text was not made from any."""
    if b"\\fromhtml" not in data[:200]:
        return ""
    code_page = re.search(rb"\\ansicpg(\d{1,5})", data[:200])
    encoding = f"cp{code_page[1].decode()}" if code_page else "cp1252"
    groups, pieces, to_skip, is_optional = [_Group()], [], 0, False
    for token in _TOKEN.finditer(data):
        word, number, escaped, symbol, brace, plain = token.groups()
        group, text = groups[-1], _CHARACTERS.get(word or symbol, "")
        if escaped or plain:
            raw = plain or bytes.fromhex(escaped.replace(b"\\'", b"").decode())
            text, to_skip = decode(raw[to_skip:], encoding), max(to_skip - len(raw), 0)
        elif word == b"u" and number:
            text, to_skip = chr(int(number) % 65536), group.fallback_length
        elif brace:
            groups[-1:], to_skip = [group, replace(group)] if brace == b"{" else [group] * (len(groups) == 1), 0
        elif word == b"htmltag":
            group.is_markup, group.is_rtf_only = True, False
        elif word == b"htmlrtf":
            group.is_rtf_only = number != b"0"
        elif word == b"uc":
            group.fallback_length = max(int(number or 1), 0)
        elif word in _SKIPPED or is_optional:
            group.is_skipped = True
        is_optional = symbol == b"*"
        if not (group.is_skipped or group.is_rtf_only):
            pieces.append(text if group.is_markup else html.escape(text, quote=False))
    # Characters beyond the basic plane come as two halves.
    return "".join(pieces).encode("utf-16", errors="surrogatepass").decode("utf-16", errors="ignore")
