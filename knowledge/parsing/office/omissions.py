"""Gathers what a reading leaves out, so that each kind is named once, with its pages."""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum

from django.utils.translation import gettext, gettext_lazy

from knowledge.parsing.reading import Context, page_list

UNREAD_EQUATION = "[equation]"
EQUATION_PROGRAMS = ("Equation.", "MathType", "LibreOffice.Math", "opendocument.Math")  # Of embedded objects.


class Hidden(Enum):
    PAGE = gettext_lazy("hidden {pages}")
    SHAPE = gettext_lazy("hidden shapes")
    OUTSIDE = gettext_lazy("shapes beyond the edge")
    BEHIND = gettext_lazy("text behind a shape")
    NOTES = gettext_lazy("speaker notes")
    TEXT = gettext_lazy("text formatted as hidden")
    COLOUR = gettext_lazy("text in the colour of its background")
    SECTION = gettext_lazy("hidden sections, paragraphs or rows")


class Unread(Enum):
    OBJECT = gettext_lazy("embedded objects")
    CHART = gettext_lazy("charts")
    MEDIA = gettext_lazy("video or sound")
    INK = gettext_lazy("handwriting")
    PICTURE = gettext_lazy("missing pictures")


class Omissions:
    def __init__(self, context: Context, noun: str = "page") -> None:
        self.context, self.noun = context, noun
        self.page: int | None = None  # The one that is being read.
        self.warnings: list[str] = []
        self._hidden: dict[Hidden, set[int | None]] = defaultdict(set)
        self._unread: dict[Unread, set[int | None]] = defaultdict(set)
        self._covered: set[int | None] = set()

    def leaves_out(self, kind: Hidden, has_content: bool = True) -> bool:
        if has_content:
            self._hidden[kind].add(self.page)
        return not self.context.reads_hidden

    def note_covered(self) -> None:
        self._covered.add(self.page)

    def note_unread(self, kind: Unread) -> None:
        self._unread[kind].add(self.page)

    def warn_of_black_shape(self) -> None:
        message = gettext("A black shape is drawn over the page; any words beneath it were read like the rest.")
        self.warnings.append(message)

    def warn_of_old_equation(self) -> None:
        message = gettext("Equations in an old format were not read; “{mark}” stands for each.")
        self.warnings.append(message.format(mark=UNREAD_EQUATION))

    def report(self) -> list[str]:
        """Tell the context what is hidden or covered, and return the warnings."""
        for kind, pages in self._hidden.items():
            name = str(kind.value)
            is_page = kind is Hidden.PAGE
            self.context.leaves_out(name.format(pages=self.listed(pages)) if is_page else self._place(name, pages))
        if self._covered:
            self.context.note_covered(self._place(gettext("blacked-out text"), self._covered))
        unread = "; ".join(self._place(str(kind.value), pages) for kind, pages in self._unread.items())
        warnings = [gettext("Not read: {things}.").format(things=unread)] if unread else []
        return warnings + list(dict.fromkeys(self.warnings))

    def listed(self, pages: Iterable[int | None]) -> str:
        return page_list(sorted(filter(None, pages)), self.noun)

    def _place(self, kind: str, pages: set[int | None]) -> str:
        return gettext("{kind} on {pages}").format(kind=kind, pages=self.listed(pages)) if any(pages) else kind
