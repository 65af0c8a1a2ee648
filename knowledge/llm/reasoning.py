"""Keeps a reasoning model's thoughts out of its answer."""

import re

_NAMES = ("think", "thinking", "reasoning")
_OPENING = re.compile(f"<(?:{'|'.join(_NAMES)})>")
_CLOSING = re.compile(f"</(?:{'|'.join(_NAMES)})>")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]


def without_reasoning(text: str, is_complete: bool) -> str:
    """Return the text outside reasoning tags. Pass all the text so far, so that a tag may span two chunks."""
    visible = ""
    *closed, rest = _CLOSING.split(text)
    for part in closed:
        opening = _OPENING.search(part)
        # With no opening tag, the chat template supplied it, and all so far was thought.
        visible = visible + part[: opening.start()] if opening else ""
    visible += _OPENING.split(rest)[0]
    tail = visible.rfind("<")
    if not is_complete and tail >= 0 and any(tag.startswith(visible[tail:]) for tag in _TAGS):
        visible = visible[:tail]
    return visible.strip()
