"""Runs Tesseract: the one on PATH if it has the languages, or else conda-forge's, which has them all."""

import functools
import io
import os
import shutil
import subprocess
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext
from PIL import Image

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.reading import Context
from ragsite.errors import SetupError, first_line
from ragsite.runtime import programs


@dataclass(frozen=True)
class OcrWord:
    text: str
    confidence: float
    line: tuple[str, ...]
    box: Rectangle  # In pixels from the top left corner, so all its heights are negative.


def recognise(image: Image.Image, context: Context, as_one_block: bool = False) -> list[OcrWord]:
    program = find_tesseract(context.ocr_languages, context.untimed)
    bitmap = io.BytesIO()
    image.save(bitmap, "PPM")
    options = ["-l", "+".join(context.ocr_languages), "--psm", "6" if as_one_block else "3", "--dpi", "300"]
    result = subprocess.run(
        [program, "stdin", "stdout", *options, "-c", "tessedit_create_tsv=1"],
        input=bitmap.getvalue(),
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Its threads slow it down on a busy machine.
        check=False,
    )
    if result.returncode:
        reason = first_line(OSError(result.stderr.decode(errors="replace")))
        raise SetupError(gettext("Tesseract failed ({reason}).").format(reason=reason))
    seen = []
    for row in result.stdout.decode(errors="replace").split("\n")[1:]:
        fields = row.split("\t")
        if len(fields) == 12 and fields[11].strip():
            left, top, width, height = map(int, fields[6:10])
            box = Rectangle(left, -top - height, left + width, -top)
            seen.append(OcrWord(fields[11].strip(), float(fields[10]), tuple(fields[2:5]), box))
    return seen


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
