"""Images of a PDF's pages, with a range of its extracted text marked on them."""

import json
import logging
import os
import subprocess
import sys
import threading
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowledge.actions.originals import open_original
from knowledge.models import Extraction
from knowledge.text.blocks import Box
from ragsite.errors import UserError
from ragsite.runtime.children import child_environment

logger = logging.getLogger(__name__)

MAX_PAGES = 3
MAX_LINES = 600  # On all the pages together, since they are passed as one argument.
TIMEOUT_S = 20
_render_slots = threading.BoundedSemaphore(4)


@dataclass(frozen=True)
class PageView:
    pages: list[dict[str, Any]]  # As `page_renderer` gives them.
    count: int

    @property
    def earlier(self) -> int:
        return int(self.pages[0]["number"]) - 1

    @property
    def later(self) -> int:
        following = int(self.pages[-1]["number"]) + 1
        return following if following <= self.count else 0


def has_pages(extraction: Extraction, mark: tuple[int, int]) -> bool:
    """Return whether the mark can be shown on PDF pages. Text from a PDF's attachment is on none of them."""
    return extraction.media_type == "application/pdf" and bool(not mark[1] or _boxes_in(extraction, mark))


def page_view_of(extraction: Extraction, mark: tuple[int, int], page: int | None = None) -> PageView | None:
    """Render `page`, or by default the pages that the mark is on. Return None if rendering fails."""
    boxes = _boxes_in(extraction, mark)
    numbers = [page] if page else sorted({box.page for box in boxes})[:MAX_PAGES] or [1]
    wanted = []
    for number in numbers:
        lines = [_line_to_mark(extraction.text, box, mark) for box in boxes if box.page == number]
        wanted.append((number, lines[: MAX_LINES // len(numbers)]))
    command = [sys.executable, "-P", str(Path(__file__).with_name("page_renderer.py")), json.dumps(wanted)]
    try:
        with _render_slots, open_original(extraction.version) as original:
            os.lseek(original.fileno(), 0, os.SEEK_SET)  # The child shares this offset, and not Python's buffer.
            rendered = subprocess.run(
                command, stdin=original, capture_output=True, timeout=TIMEOUT_S, check=True, env=child_environment()
            )
    except UserError as error:
        logger.warning("A page of extraction %d could not be drawn. %s", extraction.pk, error)
        return None
    except (OSError, subprocess.SubprocessError) as error:
        logger.warning("A page of extraction %d could not be drawn (%s).", extraction.pk, type(error).__name__)
        return None
    return PageView(**json.loads(rendered.stdout))


def _boxes_in(extraction: Extraction, mark: tuple[int, int]) -> list[Box]:
    return [Box(*box) for box in extraction.boxes if box[0] < mark[1] and mark[0] < box[1]]


def _line_to_mark(text: str, box: Box, mark: tuple[int, int]) -> dict[str, Any]:
    def letters(start: int, end: int) -> int:
        return len("".join(text[start:end].split()))

    total = max(letters(box.start, box.end), 1)
    return {
        "edges": box[3:],
        "before": round(letters(box.start, mark[0]) / total, 4),
        "after": round(letters(mark[1], box.end) / total, 4),
        "runs_rightwards": not any(unicodedata.bidirectional(c) in ("R", "AL") for c in text[box.start : box.end]),
    }
