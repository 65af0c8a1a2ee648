"""Reads a picture again, turned or in other languages, until it reads well."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from PIL import Image

from knowledge.parsing.ocr.attempt import MIN_LEGIBLE, MIN_UNREAD, Attempt
from knowledge.parsing.ocr.languages import (
    ENGLISH,
    LATIN_PACKS,
    OFTEN_MISTAKEN,
    guesses_for,
    languages_in,
    pack_for_script,
)
from knowledge.parsing.ocr.preprocessing import is_mostly_paper, unread_share, without_rules
from knowledge.parsing.ocr.print_detection import has_print
from knowledge.parsing.reading import Context
from knowledge.parsing.tesseract import OSD, detect_script, find_tesseract, is_installed, recognise
from ragsite.errors import SetupError

HANDICAP = 0.93  # A pack for the wrong language is as sure of "Schafer" as the right one is of "Schäfer".
LIKELY = 0.4  # The probability of a language.


@dataclass
class Reader:
    """Reads one file's pages, each first in the languages of the page before."""

    context: Context
    languages: tuple[str, ...] = ()
    lacking: set[str] = field(default_factory=set)  # The packs that the latest page needs and cannot have.
    can_download: bool = True

    def read(self, image: Image.Image, is_figure: bool) -> Attempt:
        """Return the best reading of a picture. A figure among typed text is taken to be upright."""
        self.lacking = set()
        best = self._attempt(image, 0, self.languages or tuple(self.context.ocr_languages))
        if best.needs_another_script:
            first, best = best, self._turned_or_in_another_script(best, image, is_figure)
            if best.needs_another_script and best.has_read_lines and best.languages != first.languages:
                best = self._turned_or_in_another_script(best, image, is_figure=True)  # There may be a further one.
        else:
            best = self._in_its_languages(best)
        if best.reads_well:
            self.languages = best.languages
        return best

    def _attempt(self, image: Image.Image, turns: int, languages: tuple[str, ...]) -> Attempt:
        cleaned, rules = without_rules(image.rotate(90 * turns, expand=True))
        return self._read(Attempt(turns, cleaned, rules, languages, []))

    def _again(self, attempt: Attempt, languages: tuple[str, ...], handicap: float = 1) -> Attempt:
        """Return the better of an attempt, and one in other languages."""
        if set(languages) == set(attempt.languages):
            return attempt
        other = self._read(replace(attempt, languages=languages))
        return other if other.score > handicap * attempt.score else attempt

    def _read(self, attempt: Attempt) -> Attempt:
        image, languages = attempt.image, attempt.languages
        attempt = replace(attempt, words=recognise(image, self.context, languages), is_partial=False)
        if LATIN_PACKS.issuperset(languages):
            return attempt
        # In other scripts, page segmentation often drops short lines, or takes them for columns.
        if attempt.reads_well and unread_share(image, [word.box for word in attempt.words]) < MIN_UNREAD:
            return attempt
        whole = replace(attempt, words=recognise(image, self.context, languages, as_one_block=True))
        best = whole if whole.score > (1 + MIN_UNREAD) * attempt.score else attempt
        return replace(best, is_partial=unread_share(image, [word.box for word in best.words]) > 3 * MIN_UNREAD)

    def _turned_or_in_another_script(self, first: Attempt, image: Image.Image, is_figure: bool) -> Attempt:
        if not has_print(image):
            return self._in_its_languages(first)
        is_upright = is_figure or first.reads_well
        unread = first.without_read_lines() if first.has_read_lines else first.image
        found = detect_script(unread, self.context) if self._has([OSD]) else None
        if not (found and found.is_sure) and (first.reads_well or not is_mostly_paper(first.image)):
            return self._in_its_languages(first)  # A smudge, or a photograph: neither is worth a guess.
        best, turns = first, found.turns if found else 0
        if found and not (turns and is_upright):
            pack = pack_for_script(found.script)
            is_new = pack and pack not in first.languages and self._has([pack], is_needed=found.is_sure)
            kept = first.languages if first.has_read_lines else ()
            languages = self._completed([*kept, pack]) if is_new else first.languages
            best = _better(first, self._attempt(image, turns, languages)) if turns else self._again(first, languages)
        best = self._in_its_languages(best)
        if is_upright or best.reads_well or not first.words or (found and found.is_sure):
            return best
        # The detection needs a few lines of text, so what is shorter is tried in every way.
        for other in (other for other in (3, 1, 2) if other != turns):
            if (turned := self._attempt(image, other, first.languages)).reads_well:
                return self._in_its_languages(turned)
            best = _better(best, turned)
        if first.is_short and self._has(OFTEN_MISTAKEN):
            in_any = self._read(replace(first, languages=OFTEN_MISTAKEN))
            guesses = guesses_for(in_any.words) if in_any.reads_well else []
            if guesses and self._has(packs := [guesses[0][0]]):
                best = _better(best, self._read(replace(first, languages=self._completed(packs))))
        return best

    def _in_its_languages(self, attempt: Attempt) -> Attempt:
        if attempt.share_read < MIN_LEGIBLE:
            return attempt
        found = languages_in(attempt.words)
        if not set(found) <= set(attempt.languages):
            packs = [pack for pack in found if self._has([pack], is_needed=attempt.reads_well)]
            attempt = self._again(attempt, self._completed(packs), HANDICAP) if packs else attempt
        elif not found and attempt.is_short:
            attempt = self._in_a_likely_language(attempt)
        is_unsure = len(attempt.doubtful_words) > len(attempt.words) / 6
        if "chi_sim" in attempt.languages and is_unsure and self._has(["chi_tra"]):
            # Neither detection tells traditional characters from simplified ones.
            attempt = self._again(attempt, tuple(pack.replace("chi_sim", "chi_tra") for pack in attempt.languages))
        return attempt

    def _in_a_likely_language(self, attempt: Attempt) -> Attempt:
        """Try the likeliest languages for a short text: the first if it is likely, others while a word is unsure."""
        guesses = guesses_for(attempt.words)
        for index, (pack, probability) in enumerate(guesses):
            is_likely = not index and probability > LIKELY
            if is_likely and pack in attempt.languages:
                break
            if (is_likely or any(len(word.text) > 2 for word in attempt.doubtful_words)) and self._has([pack]):
                attempt = self._again(attempt, self._completed([pack]), HANDICAP if is_likely else 1)
        return attempt

    def _completed(self, packs: list[str]) -> tuple[str, ...]:
        """Add the languages that the site has set, and English for the names and addresses within another script."""
        configured = [pack for pack in self.context.ocr_languages if pack != ENGLISH]
        return tuple(dict.fromkeys([*packs, *configured, *([] if LATIN_PACKS & {*packs, *configured} else [ENGLISH])]))

    def _has(self, packs: Sequence[str], is_needed: bool = False) -> bool:
        """Return whether the packs are there. They are downloaded if they are needed, but not for a guess."""
        if is_installed(packs):
            return True
        if is_needed and self.can_download:
            try:
                return bool(find_tesseract(packs, self.context.untimed))
            except SetupError:
                self.can_download = False
        self.lacking.update(packs if is_needed else ())
        return False


def _better(first: Attempt, second: Attempt) -> Attempt:
    return second if second.score > first.score else first
