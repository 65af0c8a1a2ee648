"""What unformatted text says about itself: where it has an address, and whether it is a warning."""

import re

from knowledge.parsing.inline import InlineText

_ADDRESS = re.compile(
    r"""(?<![\w@./+-])(?:(?:https?://|(?P<www>www\.))\w[^\s<>"“”‘’«»`|、。，（）「」]*+
    | (?P<mail>[\w.+-]{1,64}+@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)*?\.[A-Za-z]{2,}+(?![\w-]|\.\w|:\S)))""",
    re.VERBOSE,
)
_SIGNAL_WORDS = "WARNING|CAUTION|DANGER|WARNUNG|VORSICHT|GEFAHR|ACHTUNG|AVERTISSEMENT|ADVERTENCIA|PRECAUCIÓN|PELIGRO"
_WARNING = re.compile(
    rf"""[^\w"“'‘(]{{0,6}}  # After a quotation mark or a bracket, the sentence only speaks of a warning.
    (?: (?i:{_SIGNAL_WORDS}|important|attention)(?:\*\*)?(?:\ ?(?::|!\W{{0,3}}\s|\n)|\.?\ ?[-–—]{{1,2}}\ )
      | (?:{_SIGNAL_WORDS})\.?\s+[A-ZÄÖÜ] )
    | \s*⚠""",
    re.VERBOSE,
)
_WARNING_LABEL = re.compile(rf"""[^\w"“'‘(]*+(?:{_SIGNAL_WORDS})\W*""", re.I)


def add_with_links(line: InlineText, text: str) -> None:
    """Append text, with each web or mail address in it as a link."""
    done = 0
    for match in _ADDRESS.finditer(text) if "://" in text or "www." in text or "@" in text else ():
        address = _without_punctuation(match[0])
        line.add(text[done : match.start()])
        line.add(address, ("mailto:" if match["mail"] else "https://" if match["www"] else "") + address)
        done = match.start() + len(address)
    line.add(text[done:])


def opens_with_warning(text: str) -> bool:
    return bool(_WARNING.match(text))


def is_warning_text(text: str) -> bool:
    """Return whether a paragraph is a warning, or the label of one."""
    return opens_with_warning(text) or is_warning_label(text)


def is_warning_label(text: str) -> bool:
    """Return whether a paragraph only announces the warning that follows it."""
    return bool(_WARNING_LABEL.fullmatch(text))


def _without_punctuation(address: str) -> str:
    """Leave out what ends the sentence, and brackets that the address did not open."""
    unopened = {closing: address.count(closing) - address.count(opening) for opening, closing in ("()", "[]", "{}")}
    end = len(address)
    while (last := address[end - 1]) in ".,;:!?'*_~" or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return address[:end]
