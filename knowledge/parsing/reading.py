from dataclasses import dataclass, field

from knowledge.layout import Block
from ragsite.errors import Refusal


class Unreadable(Refusal):
    """Trying the same bytes again will not help. The message says what will."""


PASSWORD_PROTECTED = "The file is protected by a password; upload a copy without one."


@dataclass
class Reading:
    blocks: list[Block]
    title: str = ""  # Only where the file states one.
    warnings: list[str] = field(default_factory=list)
