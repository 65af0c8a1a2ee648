"""Tells which of Tesseract's language packs a text needs, though it may have been read with the wrong one."""

import functools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from statistics import fmean

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from knowledge.parsing.tesseract import OcrWord

ENGLISH = "eng"
SURE = 0.9  # The identifier's probability.
MIN_LETTERS = 25  # Of a paragraph that adds its language to the page's.
MAX_LANGUAGES = 3  # For one page. Each slows the reading.
MAX_GUESSES = 3
FLUENT = 90  # Tesseract's mean confidence in words.
_ONLY_ENGLISH = frozenset({"the", "and", "that", "with", "this", "from", "shall", "must", "which", "your", "you"})
# By ISO 639-1 code. The first of each script reads a page whose language is not known yet.
_PACKS = {
    "Latin": "en:eng af:afr az:aze ca:cat cs:ces cy:cym da:dan de:deu es:spa et:est eu:eus fi:fin fr:fra ga:gle gl:glg "
    "hr:hrv hu:hun id:ind is:isl it:ita lt:lit lv:lav ms:msa mt:mlt nl:nld no:nor pl:pol pt:por ro:ron sk:slk sl:slv "
    "sq:sqi sv:swe sw:swa tl:fil tr:tur vi:vie",
    "Cyrillic": "ru:rus be:bel bg:bul kk:kaz ky:kir mk:mkd mn:mon sr:srp uk:ukr",
    "Arabic": "ar:ara fa:fas ps:pus ur:urd",
    "Devanagari": "hi:hin mr:mar ne:nep",
    "Han": "zh:chi_sim ja:jpn",
    "Hangul": "ko:kor",
    "Armenian": "hy:hye",
    "Bengali": "bn:ben",
    "Ethiopic": "am:amh",
    "Georgian": "ka:kat",
    "Greek": "el:ell",
    "Gujarati": "gu:guj",
    "Gurmukhi": "pa:pan",
    "Hebrew": "he:heb",
    "Kannada": "kn:kan",
    "Khmer": "km:khm",
    "Lao": "lo:lao",
    "Malayalam": "ml:mal",
    "Myanmar": "my:mya",
    "Sinhala": "si:sin",
    "Tamil": "ta:tam",
    "Telugu": "te:tel",
    "Thai": "th:tha",
}
PACKS = {script: dict(pair.split(":") for pair in pairs.split()) for script, pairs in _PACKS.items()}
LATIN_PACKS = frozenset(PACKS["Latin"].values())
# Script detection often mistakes these when there is only a line or two.
OFTEN_MISTAKEN = ("chi_sim", "kor", "tha", "rus", "ara")
_WIDESPREAD = frozenset({"eng", "deu", "spa", "fra", "por", "ita", "rus", "ara", "hin"})
_DETECTED_AS = {"Japanese": "jpn", "Hiragana": "jpn", "Katakana": "jpn", "Korean": "kor", "Fraktur": "frk"}
_UNICODE_NAMES = {"Cjk": "Han", "Hiragana": "Han", "Katakana": "Han", "Katakana-Hiragana": "Han"}


def pack_for_script(script: str) -> str:
    """Return the pack to start with for a script as Tesseract's detection names it, or ""."""
    return _DETECTED_AS.get(script) or next(iter(PACKS.get(script, {}).values()), "")


def languages_in(words: list[OcrWord]) -> list[str]:
    """Return the packs for the languages that a page is surely in, the most used first."""
    letters: Counter[str] = Counter()
    unsure: dict[str, list[OcrWord]] = defaultdict(list)
    for _, paragraph in groupby(words, key=lambda word: word.line[:2]):
        for script, members in _by_script(paragraph).items():
            pack = _identified(script, members) if _letters(members) >= MIN_LETTERS else ""
            letters[pack] += _letters(members)
            unsure[script] += [] if pack else members
    for script, members in unsure.items():  # Cells and labels tell more together.
        if _letters(members) >= MIN_LETTERS or _letters(members) > _letters(words) / 2:
            letters[_identified(script, members)] += _letters(members)
    return [pack for pack, _ in letters.most_common() if pack][:MAX_LANGUAGES]


def guesses_for(words: list[OcrWord]) -> list[tuple[str, float]]:
    """Return the likeliest packs, with their probabilities, for a text that is too short to be sure of."""
    script, members = max(_by_script(words).items(), key=lambda item: _letters(item[1]), default=("", []))
    ranked = _ranked(script, members) if members else []
    return sorted(ranked, key=lambda guess: -guess[1] * (10 if guess[0] in _WIDESPREAD else 1))[:MAX_GUESSES]


def _identified(script: str, words: list[OcrWord]) -> str:
    # Most pages are clean English, and need not wait for the identifier to load.
    common = sum(word.text.lower() in _ONLY_ENGLISH for word in words)
    if common > len(words) / 20 and fmean(word.confidence for word in words) >= FLUENT:
        return ENGLISH
    (pack, probability), *_ = _ranked(script, words)
    return pack if probability > SURE else ""


def _ranked(script: str, words: list[OcrWord]) -> list[tuple[str, float]]:
    """Return a script's packs with their probabilities, the likeliest first."""
    packs = PACKS[script]
    if len(packs) == 1:
        return [(pack, 1) for pack in packs.values()]
    text = ("" if script == "Han" else " ").join(word.text for word in words[:300])
    ranked = [(packs[code], chance) for code, chance in _identifier().rank(text.lower()) if code in packs]
    total = sum(chance for _, chance in ranked) or 1
    return [(pack, chance / total) for pack, chance in ranked]


def _by_script(words: Iterable[OcrWord]) -> dict[str, list[OcrWord]]:
    found = defaultdict(list)
    for word in words:
        name = unicodedata.name(next(filter(str.isalpha, word.text), " "), "").partition(" ")[0].title()
        if (script := _UNICODE_NAMES.get(name, name)) in PACKS:
            found[script].append(word)
    return found


def _letters(words: list[OcrWord]) -> int:
    return sum(len(word.text) for word in words)


@functools.cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for packs in PACKS.values() for code in packs])
    return identifier
