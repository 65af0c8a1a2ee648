"""Parses the cues of WebVTT and SRT, as loosely as players do."""

import html
import re
from dataclasses import dataclass

from knowledge.parsing.reading import Context

_TIMING = re.compile(r"(?:(\d{1,4}):)?(\d{1,3}):(\d\d?)(?:[,.:]\d{1,9})? *-{1,2}> *(?:\d+:\d|$)")
_NOT_A_CUE = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_STRUCK = re.compile(r"<s>[^<]*</s>", re.I)
# Only known tags, since SRT does not escape "<". A ruby's annotation would split the word that it is over.
_MARKUP = re.compile(
    r"<rt>[^<]*|</?(?:[bciuv]|em|strong|font|lang|ruby|rt|span)(?:[\s.][^<>]*)?>|<\d[\d:.]*>|\{(?:\\|[Yy]:)[^{}]*\}",
    re.I,
)
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_ENTITY = re.compile(r"&#?\w{1,30};")


@dataclass(frozen=True)
class Line:
    seconds: int  # When its cue starts.
    text: str
    voice: str = ""


Cue = list[Line]


def cues_in(text: str, context: Context) -> list[Cue]:
    is_vtt = text.lstrip().startswith("WEBVTT")
    payloads: list[tuple[int, list[str]]] = [(0, [])]
    for line in map(str.strip, text.split("\n")):
        if timing := _TIMING.match(line):
            _drop_identifier(payloads[-1][1], is_first=len(payloads) == 1)
            hours, minutes, seconds = (int(number or 0) for number in timing.groups())
            payloads.append((3600 * hours + 60 * minutes + seconds, []))
        else:
            payloads[-1][1].append(line)
    # WebVTT's header and comments are not shown. Other text outside a cue is the rest of one with an empty line in it.
    cues = []
    for seconds, lines in payloads[is_vtt:]:
        first, *others = re.split(r"\n\n+", "\n".join(lines))
        shown = [first, *(other for other in others if not _NOT_A_CUE.match(other))]
        cues.append(_lines("\n".join(shown), seconds, context))
    return [cue for cue in cues if cue]


def _drop_identifier(lines: list[str], is_first: bool) -> None:
    """Remove the next cue's name or number from the lines that stand before its timing."""
    if lines and lines[-1]:
        if lines[-1].isdecimal() or is_first or lines[-2:-1] == [""]:
            lines.pop()
        return
    filled = [index for index, line in enumerate(lines) if line]
    # Where every line is followed by an empty one, the number stands apart.
    if len(filled) > (not is_first) and lines[filled[-1]].isdecimal() and not lines[filled[-1] - 1]:
        del lines[filled[-1]]


def _lines(payload: str, seconds: int, context: Context) -> Cue:
    payload, struck = _STRUCK.subn(" ", payload)
    context.has_struck_text |= bool(struck)
    pieces = ["", *_VOICE.split(payload)]
    return [
        Line(seconds, text, _plain(voice))
        for voice, spoken in zip(pieces[::2], pieces[1::2], strict=True)
        for line in _LINE_BREAK.sub("\n", spoken).split("\n")
        if (text := _plain(line))
    ]


def _plain(text: str) -> str:
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", text)).split())
