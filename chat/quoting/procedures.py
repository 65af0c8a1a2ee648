"""Gives a long procedure whole to someone who asks how it is done, and one step to someone who asks for that."""

import re
from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext

from chat.quoting.blocks import Block, is_step
from chat.quoting.cutting import length_of, outermost_items
from knowledge.text.terms import terms_of

MAX_WHOLE_PROCEDURE = 4000  # Characters.
MIN_NAMED_SHARE = 0.6  # Of the question's terms, which the procedure's heading or lead-in must have.
_HOW = re.compile(r"\bhow (?:(?:do|can|should|would) (?:I|we|you)|to)\b|\b(?:steps|procedure|walk me through)\b", re.I)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_STEP = re.compile(rf"\bstep #?(?P<number>\d{{1,3}})\b|\b(?P<ordinal>{'|'.join(_ORDINALS[1:])}) step\b", re.I)


def completed(question: str, block: Block) -> Block:
    """Return the whole procedure in place of a part of it, if that is what the question is about."""
    if not (block.procedure and _HOW.search(question) and length_of(block.procedure) <= MAX_WHOLE_PROCEDURE):
        return block
    opening = "" if is_step(block.procedure[0]) else block.surroundings.text_of(block.procedure[0])
    asked = set(terms_of(_HOW.sub("", question)))
    named = asked.intersection(terms_of(f"{block.passage.place} {opening}"))
    if len(named) < MIN_NAMED_SHARE * len(asked):
        return block
    return replace(block, lead_in=(), body=block.procedure, procedure=())


def step_asked_for(question: str, blocks: Sequence[Block]) -> Block | None:
    """Return the step whose number the question gives, from the first of these blocks that has one so numbered."""
    if not (found := _STEP.search(question)):
        return None
    number = found["number"] or str(_ORDINALS.index(found["ordinal"].lower()) + 1)
    for block in blocks:
        for item in outermost_items(block.procedure or block.body):
            if item[0].label == number:
                return replace(block, lead_in=(), body=item, procedure=())
    return None


def partial_notice(block: Block) -> str:
    """Return a sentence that tells the asker of steps or code that the quote leaves out, if it does."""
    if not all(map(block.surroundings.holds, block.body)):
        return gettext("The code is too long to show here; open the source to copy it.")
    return gettext("This is part of a longer sequence; open the source for all of it.") if block.procedure else ""
