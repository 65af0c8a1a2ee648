"""Tells when a block is about another thing than the one that a question names, which models overlook."""

import re
from collections.abc import Sequence

from chat.quoting.blocks import Block
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.text.blocks import Kind, MarkKind
from knowledge.text.identifiers import identifiers_in, whole_term
from knowledge.text.languages import is_foreign
from knowledge.text.terms import terms_of

_NUMBERED = re.compile(r"(?P<series>\W[^\W\d]+)\d.*")  # A whole term such as that of E-512.
_WORD = re.compile(r"(?<=\w )[^\W\d_]{4,}")  # Not the first of a sentence.


def names_another(question: str, block: Block, blocks: Sequence[Block]) -> bool:
    """Return whether the block has another code of the same series, or a command for what no source mentions."""
    return _has_other_code(question, block) or (_gives_command(block) and _has_unknown_name(question, blocks))


def _has_other_code(question: str, block: Block) -> bool:
    asked, given = _codes(question), _codes(f"{block.passage.filename} {block.placed_text}")
    is_in_document = _codes(block.surroundings.text).keys() & asked.keys() if asked else None  # A range may cover it.
    return not is_in_document and not asked.keys() & given.keys() and bool({*asked.values()} & {*given.values()})


def _codes(text: str) -> dict[str, str]:
    """Return the series of each code in the text."""
    found = (_NUMBERED.fullmatch(whole_term(name)) for name in identifiers_in(text))
    return {each[0]: each["series"] for each in found if each}


def _gives_command(block: Block) -> bool:
    return block.has(Kind.CODE) or bool(block.marks(MarkKind.CODE))


def _has_unknown_name(question: str, blocks: Sequence[Block]) -> bool:
    """A name is a word with a capital or, in English, one that the embedder does not know."""
    sources, tokens = {block.source: block for block in blocks}.values(), embedder_of(active_space()).tokens
    names = [word for word in _WORD.findall(question) if word[0].isupper() or tokens.count(word) > 2]
    if not names or any(is_foreign(each.passage.language) for each in sources):
        return False
    known = set(
        terms_of(" ".join(f"{each.passage.filename} {each.passage.place} {each.surroundings.text}" for each in sources))
    )
    return any(not known.issuperset(terms_of(name)) for name in names)
