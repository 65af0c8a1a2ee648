"""Escapes a document's text for use in a prompt."""

import re


def escape_for_prompt(text: str) -> str:
    """A document can neither close its tag, nor open a chat turn, nor lend its footnotes as markers."""
    return re.sub(r"\[(\d[\d, ]*)\]", r"(\1)", re.sub(r"<(?=\s*/|[|\w])", "‹", text))
