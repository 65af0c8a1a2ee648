"""Finds the words of Korean, the Indic scripts, Thai, Lao, Khmer and Burmese, which `terms_of` does not.

ICU segments them, by dictionary where they are written without spaces. As in Lucene, pairs of syllables are terms
too: they find a word inside a compound, under an ending, or in a phrase that ICU cut differently.
"""

import re
import unicodedata
from itertools import pairwise

from knowledge.text.terms import MAX_TERM_LENGTH, stemmer, terms_of

# The scripts' blocks, less the Indic full stops.
LETTERS = "\u0900-\u0963\u0966-\u0dff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\uac00-\ud7a3"
PAIR = "~"  # Marks a pair of syllables, so that a whole word counts for more than the same letters inside another.
MAX_PARTICLES = 3
_RUN = re.compile(f"[{LETTERS}]+")
_ATTACHED_LATIN = re.compile(f"(?<![A-Za-z])[A-Za-z]++(?=[{LETTERS}])|(?<=[{LETTERS}])[A-Za-z]+")  # VPN을
# Writers differ on joiners and the nukta, and on which of two signs marks a nasal vowel.
_SPELLING = str.maketrans({"\u200c": None, "\u200d": None, "\u093c": None, "\u0901": "\u0902"})
_KOREAN_PARTICLE = re.compile(
    "(?<=.)(?:에서|에게|한테|께서|으로|부터|까지|보다|처럼|마다|조차|밖에|이나|이란|이랑|이며|이다|입니다|입니까|인가요"
    "|[은는이가을를의에와과도만로나란랑들께])$"
)
_STEMMERS = (("\u0900", "\u097f", "hindi"), ("\u0b80", "\u0bff", "tamil"))


def is_in_these_scripts(text: str) -> bool:
    """Return whether most of the text's letters are."""
    letters = "".join(filter(str.isalpha, text))
    return 2 * len(_RUN.sub("", letters)) < len(letters)


def words_in(text: str) -> list[str]:
    """Return the words in these scripts, their stems, and the Latin words that are attached to them."""
    if not (runs := _runs(text)):
        return []
    from icu4py.breakers import WordBreaker  # Only now, so that other sites do not spend the memory.

    words = terms_of(" ".join(_ATTACHED_LATIN.findall(text)))
    for run in runs:
        for segment in WordBreaker(re.sub(r"\d+", r" \g<0> ", run), "und"):
            word = segment[:MAX_TERM_LENGTH]
            if word.isdecimal():
                words.append("".join(str(int(digit)) for digit in word))
            elif word[0].isalpha():
                words += dict.fromkeys([word, *_stems(word)])
    return words


def syllable_pairs_in(text: str) -> list[str]:
    if not (runs := _runs(text)):
        return []
    from icu4py.breakers import CharacterBreaker

    return [PAIR + "".join(pair)[:MAX_TERM_LENGTH] for run in runs for pair in pairwise(CharacterBreaker(run, "und"))]


def _runs(text: str) -> list[str]:
    if text.isascii() or not _RUN.search(text := unicodedata.normalize("NFC", text)):
        return []
    # PDFs often hold the Thai and Lao vowel "am" in two pieces, which the dictionaries do not know.
    return _RUN.findall(text.translate(_SPELLING).replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3"))


def _stems(word: str) -> list[str]:
    """Return what the word may be without its endings. Korean gives each step, since a noun may end like a particle."""
    stems = [stemmer(language).stemWord(word) for first, last, language in _STEMMERS if first <= word[0] <= last]
    while len(stems) < MAX_PARTICLES and (particle := _KOREAN_PARTICLE.search(word)):
        stems.append(word := word[: particle.start()])
    return [stem for stem in stems if stem]
