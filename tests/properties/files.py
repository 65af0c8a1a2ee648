"""Files that each carry a made-up word. People ask by a file's topic, so a reply has the word only from the file."""

import re
from dataclasses import dataclass

from tests.support.storage import unpacked

# No stemmer shortens these, so they are found in the keyword index too.
WORD = re.compile(rb"zq(?:[bdfgklmnprstv][aiou]){3}k")
TOPICS = """
    aquarium bakery balcony bicycle boiler canteen cellar chimney choir cinema crane dentist elevator ferry fountain
    garage garden greenhouse harbour helicopter kitchen laboratory laundry lighthouse museum observatory orchard piano
    pharmacy printer quarry railway sauna stable stadium telescope theatre tractor tunnel vineyard warehouse windmill
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class File:
    topic: str
    word: str
    has_word_in_title: bool

    @classmethod
    def make(cls, random, topic):
        syllables = (random.choice("bdfgklmnprstv") + random.choice("aiou") for _ in range(3))
        return cls(topic, f"zq{''.join(syllables)}k", random.random() < 0.5)

    @property
    def content(self):
        title = f"{self.topic.capitalize()} {self.word if self.has_word_in_title else 'notes'}"
        return f"# {title}\n\nThe code word for the {self.topic} is {self.word}.\n".encode()

    def __repr__(self):
        return self.word


def question_about(topic):
    return f"What is the code word for the {topic}?"


def words_in(data):
    return {word.decode() for word in WORD.findall(unpacked(data).lower())}
