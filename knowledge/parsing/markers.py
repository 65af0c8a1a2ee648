"""The bullets and numbers of list items."""

from knowledge.parsing.inline import TICKED, UNTICKED, from_symbol_font

MAX_SPELLED = 3999  # Past it, Roman numerals and repeated letters give way to digits.
_ROMAN = dict(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_SIGNS = {
    **dict.fromkeys("☐□❏❑❒", UNTICKED),
    **dict.fromkeys("☒☑✅", TICKED),
    **dict.fromkeys("✓✔", "✓"),
    **dict.fromkeys("✗✘❌", "✗"),
}


def bullet(character: str, font: str = "") -> str:
    """Return a dash, followed by the bullet itself if that is a tick box, a tick or a cross."""
    sign = _SIGNS.get(from_symbol_font(character.strip(), font))
    return f"- {sign}" if sign else "-"


def numeral(number: int, style: str, repeats_letters: bool = True) -> str:
    """Return a number in the style that writes the first as "1", "a", "A", "i" or "I".

    After "z" and "aa", word processors repeat letters ("bb"), and browsers count on ("ab").
    """
    if style not in ("a", "A", "i", "I") or not 0 < number <= MAX_SPELLED:
        return str(number)
    if style in "aA":
        rounds, index = divmod(number - 1, 26)
        letter = chr(ord(style) + index)
        return letter * (rounds + 1) if repeats_letters or not rounds else numeral(rounds, style, False) + letter
    written = ""
    for value, letters in _ROMAN.items():
        count, number = divmod(number, value)
        written += letters * count
    return written.upper() if style == "I" else written
