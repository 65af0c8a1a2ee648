"""What a question's wording shows of its dependence on earlier turns: anaphora, ellipsis, or a topic that it names.

The cues are English, with the commonest openings of some other languages. `topic_shifts` decides where there is none.
"""

import re
from dataclasses import dataclass

from knowledge.text.terms import terms_of

MAX_FRAGMENT_WORDS = 5
MAX_FOREIGN_FRAGMENT_WORDS = 3  # With no list of question words, only its length tells a fragment from a question.
PREPOSITION = r"(?:for|in|at|on|with|without|by|from|to|during|after|before|over|under|outside|as)"
_ASKS = r"(?:what|when|where|which|who|whom|whose|why|how)"
_AUXILIARY = r"(?:is|are|am|was|were|do|does|did|can|could|may|must|should|will|would|has|have|any)(?:n?['’]?t)?"
_FILLERS = re.compile(
    r"(?:(?:ok|okay|thanks|thank you|great|right|oh|sorry|now|btw)[\s,.!]+|(?:yes|no)[,.!]\s*)*", re.I
)
_CONNECTIVE = re.compile(r"(?:(?:and|but|or|so|also|then|even|plus)[\s,]+)+", re.I)
_NEW_TOPIC = re.compile(
    r"(?:\w+\W+){0,2}?(?:also,|btw|by the way|unrelated|separately|(?:another|different|new) (?:question|topic))", re.I
)
_FOREIGN_CONNECTIVE = re.compile(r"¿?(?:und|aber|et|mais|y|pero|maar|och|og|а|и)[\s,]+|那么?|还有", re.I)
_WHAT_ABOUT = re.compile(
    r"(?:what about|how about|i meant?|same for|was ist mit|qu['’]en est-il d\w+|qué (?:hay de|pasa con))\s+", re.I
)
# Not a whole question, such as "If I resign, who do I tell?".
_CONDITION = re.compile(rf"what if |if (?!.*(?:[,;]|\b{_ASKS}\b|\b{_AUXILIARY} (?:I|we|it|they|there)\b))", re.I)
# Not a compound, such as "on call stipend".
_OPENS_FRAGMENT = re.compile(
    rf"(?:and|but|or|even)\b|(?!(?:on|in|after|over|to) (?!(?:an?|the|my|our) )(?-i:[a-z]+ [a-z])){PREPOSITION} ", re.I
)
_CLAUSE = re.compile(rf"\b(?:{_ASKS}|{_AUXILIARY})\b|[.?!,;] ", re.I)
_RETURN = re.compile(
    rf"""(?:(?:(?:going|getting|coming|go|let['’]s\ go)\ )?back\ (?:to|on)|return(?:ing)?\ to)\ (?P<marked>.{{1,60}}?)
        (?:\s*[:,;.—–]\s*|\ -+\ |\ (?=(?:{_ASKS}|{_AUXILIARY}|and)\b)|[?!]?$)
    |(?:about|regarding|re|as\ for|on)\ (?P<introduced>[^:,?]{{1,60}}?)(?:\s*[:,—–]\s*|\ -+\ )
    |(?P<labelled>[^:,?.]{{1,60}}?)(?:\ again\s*[:,—–]\s*|:\s+|：)""",
    re.I | re.VERBOSE,
)
_REFERS_BACK = re.compile(r"\b(?:again|earlier|before|first|previous|question|topic|thing)\b", re.I)
# Lower case only, so that the IT department is not taken for a pronoun.
_ANAPHOR = re.compile(
    r"""\b(?:[Ii]ts?(?!\ (?:support|desk|team|department|helpdesk|ticket))
    |[Tt]hey|them|[Tt]heir|[Hh]e|[Ss]he|him|his|her|[Tt]hese|[Tt]hose|same|else|instead|ones
    |one(?=\W*$)|the\ \w+\ one|afterwards?|(?:step|item|option|point)\ \d+\b(?!\ (?:of|in|for)\ )
    |[Tt]his(?!\ (?:year|quarter|month|week|company))
    |(?<!\bis\ )(?<!\bIs\ )(?<!\bare\ )(?<!\bAre\ )there(?!\ (?:is|are))
    |that(?!\ (?:I|we|you|the|an?|is|are|was|were|has|have|can)\b))\b""",
    re.VERBOSE,
)
# "Is it safe to run?" has no object, so its "it" is no dummy.
_DUMMY_IT = re.compile(
    r"\b(?:is it \w+ (?:to \w+|if|that|for)|it(?: is|'s|’s) \w+ to \w+"
    r"|does it (?:(?:take|cost) to|mean (?:when|if|to)))(?= \w)",
    re.I,
)
_TERMS_BEFORE_PRONOUN = 3  # With more than this ahead of it, a pronoun has its antecedent in the same question.
_ASKED = re.compile(
    rf"""(?<![\w-])(?:how\ (?:much|many|long|often|soon|far|early|late|big|quickly|fast)|what\ (?:happens|kind\ of|time)
    |gets?|needs?|allowed|supposed|must|may|please|regarding|tell\ me|more|not|just|also|too|ok|okay
    |{PREPOSITION})(?![\w-])""",
    re.I | re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[.?!,;] ")


@dataclass(frozen=True)
class Cues:
    question: str  # Without an opening such as "ok, and".
    fragment: str = ""  # Of an elliptical question: "in London", from "what about in London?".
    has_anaphor: bool = False
    has_weak_cue: bool = False  # "What if…" and "Und…" often go on from the last turn, but may open a topic too.
    is_foreign: bool = False
    announces_new_topic: bool = False

    @property
    def suggest_follow_up(self) -> bool:
        return self.has_anaphor or self.has_weak_cue


def cues_in(message: str) -> Cues:
    text = _after(_FILLERS, message)
    is_foreign = bool(_FOREIGN_CONNECTIVE.match(text))
    question = _after(_FOREIGN_CONNECTIVE if is_foreign else _CONNECTIVE, text)
    has_anaphor = _has_anaphor(question) or not topic_words(question)
    if condition := _CONDITION.match(question):
        return Cues(f"What happens if {question[condition.end() :]}", has_anaphor=has_anaphor, has_weak_cue=True)
    rest = _after(_WHAT_ABOUT, question).rstrip("?？!. 呢")
    if _WHAT_ABOUT.match(question):
        is_fragment = not _CLAUSE_END.search(rest)
    elif is_foreign:
        is_fragment = len(rest.split()) <= MAX_FOREIGN_FRAGMENT_WORDS
    else:
        is_fragment = bool(_OPENS_FRAGMENT.match(text)) and not _CLAUSE.search(rest)
    is_fragment &= not has_anaphor and 0 < len(topic_words(rest)) <= MAX_FRAGMENT_WORDS
    is_new = bool(_NEW_TOPIC.match(message)) and not has_anaphor
    has_weak_cue = is_foreign or bool(_WHAT_ABOUT.match(question))
    return Cues(question, rest if is_fragment else "", has_anaphor, has_weak_cue, is_foreign, is_new)


def named_topic(message: str) -> tuple[str, str]:
    """Split "back to the hotel: what about London?" into "the hotel" and the rest. The first is empty if not so."""
    text = _after(_CONNECTIVE, _after(_FILLERS, message))
    if not (match := _RETURN.match(text)):
        return "", message
    name = match["marked"] or match["introduced"] or match["labelled"]
    return _REFERS_BACK.sub("", name).strip() or name, text[match.end() :]


def topic_words(question: str) -> list[str]:
    """Return the words that say what a question is about, without those that say what is asked of it."""
    words = re.findall(r"[^\W_](?:[\w'’./-]*\w)?", _ASKED.sub(" ", question))
    return list(dict.fromkeys(word for word in words if terms_of(word)))


def _after(opening: re.Pattern[str], text: str) -> str:
    match = opening.match(text)
    return (text[match.end() :] if match else text) or text


def _has_anaphor(question: str) -> bool:
    question = _DUMMY_IT.sub("", question)
    if not (pronoun := _ANAPHOR.search(question)):
        return False
    before = question[: pronoun.start()]
    return len(topic_words(before)) <= (0 if _CLAUSE_END.search(before) else _TERMS_BEFORE_PRONOUN)
