"""Query rewriting without a language model: makes a follow-up stand alone, with words of the question before it.

The earlier question is never repeated whole beside the new one, since its answer would then answer both.
"""

import re
from dataclasses import dataclass, replace

from knowledge.retrieval.follow_up_cues import PREPOSITION, topic_words
from knowledge.text.terms import terms_of
from ragsite.inference.embedders import CalibratedEmbedder

MAX_TOPIC_WORDS = 8
MAX_SLOT_WORDS = 3
MAX_SLOTS = 40
MIN_SLOT_CLOSENESS = 0.4
SAME_KIND_BONUS = 0.15  # For two names, or two numbers. A name and an ordinary word lose as much.
_LEAD = re.compile(rf"(?:{PREPOSITION} )?(?:(?:an?|the|my|our) )?", re.I)
_WORD = re.compile(r"[^\W_](?:[\w./-]*\w)?(?:['’]\w+)?")


@dataclass(frozen=True)
class Rewrite:
    """A question, with what it takes from the conversation."""

    question: str
    topic: str = ""  # The words of earlier questions that it needs.
    case: str = ""  # What it is now asked for, such as "for contractors".
    adds_to_topic: bool = True  # Not if it only has a pronoun for the topic.

    @property
    def text(self) -> str:
        question = f"{self.question.rstrip('?？!. ')} {self.case}?" if self.case else self.question
        if not self.topic:
            return question
        # Search takes a capital inside a sentence for a name.
        opening, space, rest = question.partition(" ")
        is_name = opening.isupper() or bool(terms_of(opening))
        return f"Regarding {self.topic}, {opening if is_name else opening.lower()}{space}{rest}"

    def followed_by(self, question: str, refers_back: bool) -> "Rewrite":
        """Return a whole question on this one's topic, with the topic's words that it lacks."""
        own = topic_words(self.question) if self.adds_to_topic else []
        words = dict.fromkeys([*self.topic.split(), *own][:MAX_TOPIC_WORDS] + topic_words(self.case))
        asked = set(terms_of(question))
        lacking = [word for word in words if not asked.issuperset(terms_of(word))]
        # A word that both have stays in the topic, for the questions to come.
        return Rewrite(question, " ".join(words if lacking else ()), adds_to_topic=not (refers_back and lacking))

    def substituted(self, fragment: str, embedder: CalibratedEmbedder) -> "Rewrite | None":
        """Return this question with the fragment in place of its counterpart: London for Paris. None if it has none."""
        new = _LEAD.sub("", self._new_part(fragment), count=1)
        slots = list(dict.fromkeys([*_slots(self.question), *_slots(self.topic)]))[:MAX_SLOTS]
        slots = _likely_slots(new, slots)
        if not (slots and terms_of(new)) or len(new.split()) > MAX_SLOT_WORDS:
            return None
        own, *vectors = embedder.embed_queries([new, *slots])
        scores = {
            slot: embedder.closeness(float(own @ vector)) + _kind_bonus(new, slot, self.question)
            for slot, vector in zip(slots, vectors, strict=True)
        }
        old = max(scores, key=scores.__getitem__)
        if scores[old] < MIN_SLOT_CLOSENESS:
            return None
        if new.isdecimal() and len(re.findall(r"\d+", old)) == 1:  # "And a 3?", after "SEV-4".
            new = re.sub(r"\d+", new, old)
        slot = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)")
        return replace(self, question=slot.sub(lambda _: new, self.question), topic=slot.sub(lambda _: new, self.topic))

    def for_case(self, fragment: str) -> "Rewrite":
        """Return this question asked for another case, which takes the place of any earlier one."""
        case = self._new_part(fragment)
        return replace(self, case=case if re.match(rf"{PREPOSITION} ", case, re.I) else f"for {case}")

    def _new_part(self, fragment: str) -> str:
        """Return "in London" for "the hotel in London", if the hotel is what this question is about."""
        parts = re.match(rf"(.+?) ({PREPOSITION} .+)", fragment, re.I)
        return parts[2] if parts and set(terms_of(parts[1])) <= set(terms_of(self.text)) else fragment


def _slots(text: str) -> list[str]:
    """Return each run of a few adjacent topic words. A name of several words is not cut."""
    wanted = set(topic_words(text))
    runs: list[list[tuple[int, int]]] = []
    end, follows_name = -2, False
    for match in (each for each in _WORD.finditer(text) if each[0] in wanted):
        is_name = match[0][0].isupper() and match.start() > 0
        if text[end : match.start()] != " ":
            runs.append([match.span()])
        elif is_name and follows_name:
            runs[-1][-1] = (runs[-1][-1][0], match.end())
        else:
            runs[-1].append(match.span())
        end, follows_name = match.end(), is_name
    return [
        text[start:last]
        for run in runs
        for index, (start, _) in enumerate(run)
        for _, last in run[index : index + MAX_SLOT_WORDS]
    ]


def _likely_slots(new: str, slots: list[str]) -> list[str]:
    """Narrow the slots by the words that they share with the new text, since any shared word makes two texts close.

    "Sick leave" can only stand for another leave, and "level 4" for another level; "SCI on top" not for "Top Secret".
    """
    own, words = new.lower().split(), {slot: slot.lower().split() for slot in slots}
    alike = [
        slot for slot, each in words.items() if len(each) == len(own) and (each[0] == own[0] or each[-1] == own[-1])
    ]
    return alike or [slot for slot, each in words.items() if each[-1:] == own[-1:] or {*own}.isdisjoint(each)]


def _kind_bonus(new: str, old: str, question: str) -> float:
    def kind(text: str) -> str:
        return "number" if re.search(r"\d", text) else "name" if text[0].isupper() else ""

    if kind(new) and " " in old and not all(map(kind, old.split())):
        return -SAME_KIND_BONUS
    if not kind(new) or question.startswith(old):  # People type names in lower case too.
        return 0.0
    return SAME_KIND_BONUS if kind(new) == kind(old) else -SAME_KIND_BONUS
