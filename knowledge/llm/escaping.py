"""Escapes a document's text for use in a prompt."""

import re


def escape_for_prompt(text: str) -> str:
    """Return the text unable to close its tag, open a chat turn, or pass its footnote marks off as citations."""
    return re.sub(r"\[(\d[\d, ]*)\]", r"(\1)", re.sub(r"<(?=\s*/|[|\w])", "‹", text))
