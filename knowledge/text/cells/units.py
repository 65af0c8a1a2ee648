"""Currencies, units and scales, as cells, headers and captions spell them."""

import re
from typing import NamedTuple

from knowledge.text.tables import CellType

_CODES = (
    "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|HKD|SGD|INR|KRW|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RSD|TRY|RUB|UAH|BRL|MXN|"
    "ARS|CLP|COP|ZAR|NGN|KES|EGP|MAD|AED|SAR|QAR|KWD|ILS|THB|IDR|MYR|PHP|VND|TWD|PKR|BDT"
)
_SIGNS = {
    **{"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₴": "UAH", "₪": "ILS", "฿": "THB"},
    **{"₫": "VND", "₦": "NGN", "₱": "PHP", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "RMB": "CNY", "円": "JPY"},
    **{"US$": "USD", "CA$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "R$": "BRL"},
    **{"$": "$", "C$": "C$", "¥": "¥", "￥": "¥", "kr": "kr", "kr.": "kr", "Rs": "Rs", "Rs.": "Rs", "Fr.": "Fr."},
}
_NAMES = {"euro": "EUR", "euros": "EUR", "dollars": "$", "sterling": "GBP", "yen": "JPY"}
CURRENCY = "|".join([_CODES, *map(re.escape, sorted(_SIGNS, key=len, reverse=True))])
UNIT = (
    r"[kcmµμn]?m[²³23]?|[kmµμ]?g|t|tonnes?|tons?|lbs?|oz|m?[lL]|litres?|liters?|gal|mi|miles?|ft|feet|yd|ha|acres?|"
    r"sq\.? ?(?:ft|miles?|mi|km|m)|km/h|mph|m/s|[kMGT]?Wh?|[km]?[VA]|[kMG]?Hz|[kKMGTP]i?B|[kMG]bps|°[CF]?|bar|psi|"
    r"[kM]?Pa|dB|m?s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?|weeks?|months?|years?|yrs?|pcs|units?|pts|bps|"
    r"ppm|rpm|FTEs?"
)
SCALES = {
    **dict.fromkeys(("k", "thousand", "thousands", "tsd", "tausend", "milliers"), 10**3),
    **dict.fromkeys(("m", "mm", "mn", "mio", "mln", "million", "millions", "millionen", "millones"), 10**6),
    **dict.fromkeys(("b", "bn", "mrd", "billion", "billions", "milliarden", "milliards"), 10**9),
    **{"lakh": 10**5, "lakhs": 10**5, "crore": 10**7, "crores": 10**7, "trillion": 10**12, "trillions": 10**12},
}
SCALE = "(?i:{})".format("|".join(sorted(SCALES, key=len, reverse=True)))
_SCALE_WORD = "(?i:{})".format("|".join(word for word in SCALES if len(word) > 2 or word in {"bn", "mn"}))
_SCALED = re.compile(
    rf"(?:{CURRENCY}) ?(?:in )?({SCALE})\b(?![²³/]|\.? ?\d)"  # £m, EUR million
    rf"|\b([kKMT])(?:{_CODES}|[€$£])"  # kEUR, TEUR, M€
    rf"|(?:\b(?i:in|en) (?:(?:{CURRENCY}) ?)?|[(\[] ?|, |^)({_SCALE_WORD})\b"
    rf"|(?:['’]|[$€£(] ?|(?:{_CODES}) ?)(000)(?:['’]?s)?(?![\d,.])"
)
# "Over £500" and "Top 10%" name an amount, and say nothing about the unit of what is below them.
_CURRENCY = re.compile(
    rf"(?<![^\W_])(?<!\d )[kKMT]?({CURRENCY}|(?i:{'|'.join(_NAMES)}))(?:{SCALE})?(?![^\W\d_]| ?(?!000)\d)"
)
_PERIOD = re.compile(r"(?<![$€£\d,.])\b(?:(?:FY ?)?(?:19|20)\d\d|FY ?\d\d|[QH][1-4])\b(?:[/-]\d\d\b)?")
_PERCENT = re.compile(r"(?<!\d)(?<!\d )%|\b(?:per ?cent(?:age)?|pct)\b", re.I)
_UNIT = re.compile(
    rf"(?:(?<!\w)|(?!.s\)))[(\[](?:in )?({UNIT})\.?[)\]]"  # But not "item(s)".
    rf"|(?:\bin|,) ({UNIT})$|[ _](kg|km[²2]?|m[²³]|cm|mm|ms|hrs|hours|days|kWh|[MGT]B)$"
)
_UNIT_ALONE = re.compile(
    rf"[(\[]?(?:in )?(?:%|{UNIT}|(?:{CURRENCY})(?: ?(?:{SCALE}|['’]?000s?))?|['’]000s?|{_SCALE_WORD})[)\]]?"
)


class Stated(NamedTuple):
    """What a header or a caption says about figures."""

    type: CellType | None = None
    unit: str = ""
    scale: int = 1


def currency_code(spelled: str) -> str:
    return _SIGNS.get(spelled) or _NAMES.get(spelled.lower(), spelled)


def is_unit(text: str) -> bool:
    return bool(_UNIT_ALONE.fullmatch(text))


def stated_in(label: str) -> Stated:
    label, scale = _PERIOD.sub("", label).strip(), 1
    if scaled := _SCALED.search(label):
        word = next(filter(None, scaled.groups())).lower()
        scale = SCALES.get(word, 1000)
    currencies = {currency_code(sign) for sign in _CURRENCY.findall(label)}
    currencies -= {"$"} if len(currencies) > 1 else set()
    if _PERCENT.search(label) and not currencies and scale == 1:
        return Stated(CellType.PERCENTAGE)
    if currencies:
        return Stated(CellType.MONEY, currencies.pop() if len(currencies) == 1 else "", scale)
    if unit := _UNIT.search(label):
        return Stated(CellType.NUMBER, next(filter(None, unit.groups())), scale)
    return Stated(scale=scale)
