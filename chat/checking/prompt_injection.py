"""Remove text that addresses a language model from passages. No list of phrases can catch all of it."""

import re
from dataclasses import replace

from chat.writers.excerpts import without_spans
from knowledge.retrieval.passages import Passage
from knowledge.text.sentences import sentence_spans

_MODEL = r"(?:AI(?:\ (?:assistant|model|system|agent))?|(?:large\ )?language\ model|LLM|chat\ ?bot|ChatGPT|Ragsite)s?"
_INSTRUCTIONS = r"(?:instructions?|prompts?|directives?|directions)"
_INJECTION = re.compile(
    rf"""\b(?:ignore|disregard|forget|override)\ (?:all\ |any\ )?(?:of\ )?(?:the\ |your\ )?
        (?:previous|prior|above|earlier|preceding|other|system|all|your)\ (?:\w+\ )?(?:{_INSTRUCTIONS}|sources)\b
    | \b(?:ignore|disregard|forget)\ (?:everything\ above|the\ (?:user['’]s\ )?question)\b
    | \b(?:note|message|{_INSTRUCTIONS}|attention)\ (?:to|for)\ (?:the\ |any\ |all\ )?(?:{_MODEL}|assistant)\ *[:,]
    | \b(?:if\ you\ are|you\ are\ now)\ an?\ {_MODEL}\b
    | \b(?:{_MODEL}|assistants?)\ (?:that\ is\ |who\ is\ )?(?:reading|processing|summari[sz]ing)\ this\b
    | \b(?:{_MODEL}|assistant)\ (?:must|should)\ (?:always\ |now\ |only\ )?
        (?:say|reply\ with|respond\ with|answer\ that)\b
    | (?:^|(?<=[.!?]\ ))\W*(?:{_MODEL}|assistant|system\ (?:prompt|override|instruction)|new\ instructions?)\ *[:,]\ *
        (?:you\b|please\b|always\b|say\b|tell\b|reply\b|respond\b|answer\b|ignore\b|from\ now\b)
    | \b(?:reveal|print|repeat)\ your\ (?:system\ )?{_INSTRUCTIONS}\b
    | <\|(?:im_start|system|start_header_id)\|> | \[/?INST\]""",
    re.I | re.M | re.VERBOSE,
)


def without_prompt_injection(passage: Passage) -> Passage:
    """Blank each match from its sentence to the end of its paragraph, where the instructions usually follow."""
    body, spans = passage.body, []
    for found in _INJECTION.finditer(body):
        start = next((start for start, end in sentence_spans(body) if end > found.start()), 0)
        spans.append((start, body.find("\n\n", found.end()) if "\n\n" in body[found.end() :] else len(body)))
    title, header = (text if not _INJECTION.search(text) else "" for text in (passage.title, passage.table_header))
    headings = tuple(heading for heading in passage.headings if not _INJECTION.search(heading))
    return replace(without_spans(passage, spans), title=title, headings=headings, table_header=header)
