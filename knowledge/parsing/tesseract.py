"""Runs Tesseract: the one on PATH if it has the languages, or else conda-forge's, which has them all."""

import functools
import io
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.translation import gettext
from PIL import Image

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.reading import Context
from ragsite.errors import SetupError, first_line
from ragsite.runtime import programs

OSD = "osd"  # The pack for orientation and script detection.
WORD_LEVEL = "5"  # In its table of pages, blocks, paragraphs, lines and words.
HIGH_CONFIDENCE = 70  # Tesseract's confidence in a word, out of 100.


@dataclass(frozen=True)
class OcrWord:
    text: str
    confidence: float
    line: tuple[str, ...]  # The numbers of its block, paragraph and line.
    box: Rectangle  # In pixels from the top left corner, so all its heights are negative.
    follows_space: bool = True

    @property
    def is_upright(self) -> bool:
        return self.box.width >= self.box.height or len(self.text) < 3

    @property
    def is_confident(self) -> bool:
        return self.confidence >= HIGH_CONFIDENCE and self.is_upright


class Detection(NamedTuple):
    turns: int  # The quarter turns, anticlockwise, that make the text upright.
    turn_confidence: float
    script: str
    script_confidence: float

    @property
    def is_sure(self) -> bool:
        """Return whether both are beyond doubt. Their scale is open, and wrong results seldom pass 1."""
        return self.turn_confidence >= 2 and self.script_confidence >= 1


def recognise(
    image: Image.Image, context: Context, languages: Sequence[str] = (), as_one_block: bool = False
) -> list[OcrWord]:
    # The table of words splits Korean and Thai at each syllable, so the plain text is needed for the spaces.
    settings = ("tessedit_create_tsv=1", "tessedit_create_txt=1", "preserve_interword_spaces=1")
    options = ["--psm", "6" if as_one_block else "3", *(part for setting in settings for part in ("-c", setting))]
    result = _run(image, context, languages or context.ocr_languages, options)
    if result.returncode:
        reason = first_line(OSError(result.stderr.decode(errors="replace")))
        raise SetupError(gettext("Tesseract failed ({reason}).").format(reason=reason))
    rows = [row.split("\t") for row in result.stdout.decode(errors="replace").split("\n")]
    plain, end, seen = "\n".join(row[0] for row in rows if len(row) == 1), 0, []
    for fields in rows:
        if len(fields) == 12 and fields[0] == WORD_LEVEL and (text := fields[11].strip()):
            left, top, width, height = map(int, fields[6:10])
            box, start = Rectangle(left, -top - height, left + width, -top), plain.find(text, end)
            seen.append(
                OcrWord(text, float(fields[10]), tuple(fields[2:5]), box, follows_space=start != end or not end)
            )
            end = start + len(text) if start >= 0 else end
    return seen


def detect_script(image: Image.Image, context: Context) -> Detection | None:
    """Return which way up a picture's text is and its script, or None if it has too few letters."""
    result = _run(image, context, [OSD], ["--psm", "0", "-c", "min_characters_to_try=8"])
    found = dict(re.findall(r"(.+): (\S+)", result.stdout.decode(errors="replace")))
    if "Script confidence" not in found:
        return None
    turns = int(found["Orientation in degrees"]) // 90
    return Detection(turns, float(found["Orientation confidence"]), found["Script"], float(found["Script confidence"]))


def _run(
    image: Image.Image, context: Context, languages: Sequence[str], options: list[str]
) -> subprocess.CompletedProcess[bytes]:
    program = find_tesseract(languages, context.untimed)
    bitmap = io.BytesIO()
    image.save(bitmap, "PPM")
    return subprocess.run(
        [program, "stdin", "stdout", "-l", "+".join(languages), "--dpi", "300", *options],
        input=bitmap.getvalue(),
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Its threads slow it down on a busy machine.
        check=False,
    )


def is_installed(languages: Iterable[str]) -> bool:
    """Return whether there is a Tesseract with these languages, so that nothing need be downloaded."""
    found = (shutil.which("tesseract"), programs.cached("tesseract"))
    wanted = set(languages)
    return any(wanted <= _languages(str(program)) for program in found if program)


def find_tesseract(
    languages: Iterable[str], downloading: Callable[[], AbstractContextManager[Any]] = nullcontext
) -> str:
    wanted = set(languages)
    if (installed := shutil.which("tesseract")) and wanted <= _languages(installed):
        return installed
    with downloading():
        provided = str(programs.program("tesseract", gettext("Tesseract for text recognition")))
    if unknown := wanted - _languages(provided):
        message = gettext("Tesseract has no language “{language}”; correct RAGSITE_OCR_LANGUAGES.")
        raise SetupError(message.format(language=min(unknown)))
    return provided


@functools.cache
def _languages(program: str) -> set[str]:
    return set(subprocess.run([program, "--list-langs"], capture_output=True, text=True, check=False).stdout.split())
