"""Widens or narrows a block that has won to what the question is about: a whole procedure or table, or one step."""

import re
from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext

from chat.quoting.blocks import Block, is_step
from chat.quoting.cutting import MAX_LIST, MAX_PROSE, blocks_in_section, is_warning, length_of, outermost_items
from chat.quoting.questions import asks_about_risk, asks_for_one_fact
from knowledge.index.embedding_models import active_space, reranker_of
from knowledge.text.blocks import Kind
from knowledge.text.sentences import sentence_spans
from knowledge.text.terms import terms_of

MAX_WHOLE_PROCEDURE = 4000  # Characters.
MIN_NAMED_SHARE = 0.6  # Of the question's terms, which the procedure's heading or lead-in must have.
_HOW = re.compile(r"\bhow (?:(?:do|can|should|would) (?:I|we|you)|to)\b|\b(?:steps|procedure|walk me through)\b", re.I)
_REFERS_BACK = re.compile(r"(?:[^,.]{1,30}, )?(?:this|these|those|they|their|it|its|he|she|his|her|such)\b", re.I)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_STEP = re.compile(rf"\bstep #?(?P<number>\d{{1,3}})\b|\b(?P<ordinal>{'|'.join(_ORDINALS[1:])}) step\b", re.I)


def completed(question: str, block: Block) -> Block:
    section = blocks_in_section(block.source, block.passage)
    if block.has(Kind.ROW):
        return _whole_table(question, block, section)
    if block.surroundings.text_of(block.body[-1]).endswith((":", "：")):
        introduced = (each for each in section if each.lead_in and each.lead_in[-1].end == block.end)
        block = next((replace(each, lead_in=block.spans) for each in introduced), block)
    # A warning means little without the command that it is about.
    block = next((each for each in section if each.acts and block.body[0] in each.qualifiers), block)
    block = _with_antecedent(block)
    if asks_for_one_fact(question) and not block.has(Kind.CODE):
        return _likeliest_items(question, block)
    return step_asked_for(question, [block]) or _whole_procedure(question, block)


def _with_antecedent(block: Block) -> Block:
    """Start a run of sentences one earlier, if it opens by referring to that one."""
    first, surroundings = block.body[0], block.surroundings
    whole = next((span for span in surroundings.spans if span.start < first.start < span.end), None)
    if whole is None or first.kind != Kind.PARAGRAPH or not _REFERS_BACK.match(surroundings.text_of(first)):
        return block
    before = surroundings.text_between(whole.start, first.start)
    lengths = [len(before) - start for start, _ in sentence_spans(before)[-1:]]
    if not lengths or lengths[0] > MAX_PROSE:
        return block
    return replace(block, body=(first._replace(start=first.start - lengths[0]), *block.body[1:]))


def _likeliest_items(question: str, block: Block) -> Block:
    """Return the item of a long list that best matches the question, and those beside it that fit."""
    items = outermost_items(block.body)
    if len(items) < 2 or length_of(block.spans) <= MAX_PROSE or block.body[0].kind != Kind.ITEM:
        return block
    texts = [replace(block, body=item).placed_text for item in items]
    scores = reranker_of(active_space()).score(question, texts)
    first = last = scores.index(max(scores))
    while beside := [index for index in (first - 1, last + 1) if 0 <= index < len(items)]:
        best = max(beside, key=scores.__getitem__)
        if sum(map(length_of, [block.lead_in, *items[first : last + 1], items[best]])) > MAX_PROSE:
            break
        first, last = min(first, best), max(last, best)
    body = tuple(span for item in items[first : last + 1] for span in item)
    procedure = block.procedure or (block.spans if block.acts else ())
    return replace(block, body=body, procedure=procedure)


def _whole_table(question: str, row: Block, section: Sequence[Block]) -> Block:
    """Return a small table whole, unless the question picks this row."""
    rows = [each for each in section if each.has(Kind.ROW) and each.lead_in == row.lead_in]
    others = [set(terms_of(" ".join(each.cells(each.body[0])))) for each in rows if each.start != row.start]
    own = set(terms_of(" ".join(row.cells(row.body[0])))) & set(terms_of(question))
    spans = tuple(each.body[0] for each in rows)
    is_picked = any(own - terms for terms in others)
    return row if is_picked or not others or length_of(spans) > MAX_LIST else replace(row, body=spans)


def _whole_procedure(question: str, block: Block) -> Block:
    """Return all of a long procedure in place of a part, if the question asks how to do what its heading names."""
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


def warning_asked_for(question: str, blocks: Sequence[Block]) -> Block | None:
    """Return the first warning among these blocks, with its command, if the question is whether that is safe."""
    warnings = (block for block in blocks if is_warning(block.body[0], block.surroundings))
    return next((completed(question, each) for each in warnings), None) if asks_about_risk(question) else None


def partial_notice(block: Block) -> str:
    """Return a sentence that tells the asker of steps or code that the quote leaves out, if it does."""
    if not all(map(block.surroundings.holds, block.body)):
        return gettext("The code is too long to show here; open the source to copy it.")
    return gettext("This is part of a longer sequence; open the source for all of it.") if block.procedure else ""
