"""Applies Excel's number formats (ECMA-376 part 1, 18.8.31), with English names and separators."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from functools import lru_cache

MAX_CODE_LENGTH = 255  # Excel's own limit.
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|AM/PM|A/P|E[+-]|y+|m+|d+|h+|s+|/[1-9]\d*|.', re.I | re.S)
_CONDITION = re.compile(r"\[([<>=]+) *(-?[\d.]+)\]")
_DATE_PART = re.compile(r"\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+", re.I)
_PLACEHOLDERS = {"0", "#", "?"}
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PALETTE = zip(
    ("black", "white", "red", "green", "blue", "yellow", "magenta", "cyan"),
    ("000000", "FFFFFF", "FF0000", "00FF00", "0000FF", "FFFF00", "FF00FF", "00FFFF"),
    strict=True,
)
_COLOURS = {key: rgb for n, (name, rgb) in enumerate(_PALETTE, 1) for key in (f"[{name}]", f"[color{n}]")}
_STRFTIME = {"y": "%y", "yy": "%y", "yyy": "%Y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}


def format_number(number: float, code: str) -> str:
    """Return a number or a serial date as Excel shows it. Raise ValueError or ArithmeticError if it cannot."""
    tokens, value = _choose_section(Decimal(f"{number:.15g}"), code)
    first = next((token for token in tokens if token in _PLACEHOLDERS or _DATE_PART.fullmatch(token)), "")
    if _DATE_PART.fullmatch(first):  # Not so the unquoted letters of `0.00 USD`.
        text = _date(value, tokens)
    elif any(token.lower() in {"general", "@"} for token in tokens):
        text = "".join(str(abs(value)) if token.lower() in {"general", "@"} else _literal(token) for token in tokens)
    else:
        text = _number(abs(value) * 100 ** tokens.count("%"), tokens)
    return "-" * (value < 0 and bool(re.search("[1-9]", text))) + text.strip()


def format_text(text: str, code: str) -> str:
    """Return text as Excel shows it. A format's fourth section is for text, and `;;;` hides it."""
    tokens = _text_section(code)
    shown = "".join(text if token == "@" or token.lower() == "general" else _literal(token) for token in tokens)
    return text if shown.strip() == text.strip() else shown


def format_colour(value: float | str, code: str) -> str | None:
    """Return the colour that a format gives a value in place of the font's, as in `[Red]0`."""
    if "[" not in code:
        return None
    try:
        tokens = _text_section(code) if isinstance(value, str) else _choose_section(Decimal(value), code)[0]
    except (ValueError, ArithmeticError):
        return None
    return next(filter(None, (_COLOURS.get(token.lower().replace(" ", "")) for token in tokens)), None)


@lru_cache(maxsize=256)
def date_parts(code: str) -> frozenset[str]:
    """Return which of y, m, d, h and s a format shows, with "[" if it shows a duration."""
    tokens = _sections(code)[0]
    first = next((token for token in tokens if token in _PLACEHOLDERS or _DATE_PART.fullmatch(token)), "")
    parts = filter(_DATE_PART.fullmatch, tokens) if _DATE_PART.fullmatch(first) else ()
    return frozenset(part[0].lower() for part in parts)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:MAX_CODE_LENGTH]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _text_section(code: str) -> list[str]:
    sections = _sections(code)
    return sections[3] if len(sections) > 3 else sections[-1] if "@" in sections[-1] else ["@"]


def _choose_section(value: Decimal, code: str) -> tuple[list[str], Decimal]:
    """Return the section that applies, and the value. A section for negative numbers spells the sign itself."""
    sections = _sections(code)
    sections = [sections[0], *(tokens for tokens in sections[1:3] if "@" not in tokens)]
    if not _CONDITION.search(code):
        index = 1 if value < 0 else 2 if value == 0 else 0
        return (sections[index], abs(value)) if index < len(sections) else (sections[0], value)
    for tokens in sections:
        if not (condition := _CONDITION.search("".join(tokens))):
            return tokens, value
        operator, bound = condition[1], Decimal(condition[2])
        if ("<" if value < bound else ">" if value > bound else "=") in operator:
            return tokens, abs(value) if bound <= 0 and ">" not in operator else value
    raise ValueError(code)


def _number(value: Decimal, tokens: list[str]) -> str:
    if not _count(tokens):
        return "".join(map(_literal, tokens))
    for index, token in enumerate(tokens):
        if token.upper() in {"E+", "E-"}:
            return _scientific(value, tokens[:index], token, tokens[index + 1 :])
        if token[0] == "/" and index and tokens[index - 1] in _PLACEHOLDERS:
            return _fraction(value, tokens[:index], token[1:], tokens[index + 1 :])
    whole, decimals = _split_at_point(tokens)
    shape = "".join("0" if token in _PLACEHOLDERS else token if token in ",." else " " for token in tokens)
    value /= 1000 ** len("".join(re.findall(r"(?<=0),+(?![0,])", shape)))  # A trailing comma counts in thousands.
    digits, _, places = f"{_round(value, _count(decimals)):f}".partition(".")
    text = _fill(digits.lstrip("0"), whole, is_grouped="0,0" in shape)
    places = places.rstrip("0")
    point = "." if places or "0" in decimals else ""
    return text + point + _fill(places[::-1], decimals[::-1], step=-1)


def _scientific(value: Decimal, mantissa: list[str], marker: str, rest: list[str]) -> str:
    whole, decimals = _split_at_point(mantissa)
    step = max(_count(whole), 1)  # ##0.0E+0 is engineering notation.
    exponent = value.adjusted() // step * step if value else 0
    exponent += step * (_round(value.scaleb(-exponent), _count(decimals)) >= 10**step)
    sign = "-" if exponent < 0 else marker[1].strip("-")
    return _number(value.scaleb(-exponent), mantissa) + marker[0] + sign + _fill(str(abs(exponent)), rest)


def _fraction(value: Decimal, before: list[str], fixed: str, after: list[str]) -> str:
    while before and before[-1] in _PLACEHOLDERS:  # The numerator's.
        before = before[:-1]
    denominator = int(fixed or Fraction(value).limit_denominator(10 ** _count(after) - 1).denominator)
    numerator = int(_round(value * denominator, 0))
    whole, numerator = divmod(numerator, denominator) if _count(before) else (0, numerator)
    fraction = f"{numerator}/{denominator}" if numerator or not _count(before) else ""
    return _fill(str(whole) if whole or not fraction else "", before) + fraction + _fill("", after).lstrip("0")


def _date(value: Decimal, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    if value < 0 and not {"[h]", "[hh]", "[m]", "[mm]", "[s]", "[ss]"} & set(codes):
        raise ValueError(value)
    seconds = _round(abs(value) * 86400, codes.count("0"))
    # Excel counts a 29 February 1900.
    moment = datetime(1899, 12, 30) + timedelta(days=value < 60, seconds=int(seconds))
    hour = (moment.hour % 12 or 12) if {"am/pm", "a/p"} & set(codes) else moment.hour
    decimals = iter(f"{seconds:f}".partition(".")[2])
    pieces = []
    for index, code in enumerate(codes):
        if code in _STRFTIME or code == "mmmmm":
            pieces.append(moment.strftime(_STRFTIME.get(code, "%b"))[: 1 if code == "mmmmm" else None])
        elif code in {"am/pm", "a/p"}:
            pieces.append(tokens[index].split("/")[moment.hour >= 12])
        elif not _DATE_PART.fullmatch(code):
            pieces.append(next(decimals) if code == "0" else "," if code == "," else _literal(tokens[index]))
        elif code[0] == "[":
            pieces.append(str(int(seconds) // _SECONDS[code[1]]).zfill(len(code) - 2))
        else:
            before = "".join(filter(_DATE_PART.fullmatch, codes[:index])).rstrip("]")
            is_minute = before.endswith("h") or next(filter(_DATE_PART.fullmatch, codes[index + 1 :]), "")[:1] == "s"
            parts = {"m": moment.minute if is_minute else moment.month, "d": moment.day, "h": hour, "s": moment.second}
            pieces.append(str(parts.get(code[0], moment.year)).zfill(min(len(code), 2)))
    return "".join(pieces)


def _fill(digits: str, tokens: list[str], is_grouped: bool = False, step: int = 1) -> str:
    """Put digits in the placeholders from the right. The first placeholder takes all that are left over."""
    slots = [index for index, token in enumerate(tokens) if token in _PLACEHOLDERS]
    digits = digits.zfill(next((len(slots) - n for n, index in enumerate(slots) if tokens[index] == "0"), 0))
    digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", digits) if is_grouped else digits
    pieces = [*map(_literal, tokens), ""]
    for index in reversed(slots[1:]):
        digits, pieces[index] = digits[:-1], digits[-1:]
    pieces[slots[0] if slots else -1] = digits
    return "".join(pieces[::step])


def _literal(token: str) -> str:
    if token[0] == "[":  # A currency such as [$€-407]; or a colour, condition or locale, which is not shown.
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", ",": "", "@": ""}.get(token[0], token)


def _split_at_point(tokens: list[str]) -> tuple[list[str], list[str]]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point + 1 :]


def _count(tokens: list[str]) -> int:
    return sum(token in _PLACEHOLDERS for token in tokens)


def _round(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
