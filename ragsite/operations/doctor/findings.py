from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ragsite.text import first_lines

MAX_LISTED = 5


class Level(Enum):
    FINE = "ok"
    ADVICE = "advice"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    remedy: str = ""


def fine(text: str) -> Finding:
    return Finding(Level.FINE, text)


def advice(text: str, remedy: str) -> Finding:
    return Finding(Level.ADVICE, text, remedy)


def fault(text: str, remedy: str) -> Finding:
    return Finding(Level.FAULT, text, remedy)


def listed(names: Sequence[str]) -> str:
    return "; ".join(first_lines(names, MAX_LISTED))
