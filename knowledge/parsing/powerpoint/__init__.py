"""Reads PPTX, and its variants for shows, templates and macros.

python-pptx opens the package. The slides are read from their XML, because it leaves out inherited formatting and
every shape that holds an equation.
"""

from pathlib import Path
from typing import Any

from pptx.opc.package import PartFactory
from pptx.package import Package
from pptx.parts.presentation import PresentationPart

from knowledge.parsing.elements import R
from knowledge.parsing.office.slides import read_slides
from knowledge.parsing.office.writer import Writer
from knowledge.parsing.powerpoint.markup import P
from knowledge.parsing.powerpoint.slides import Deck
from knowledge.parsing.reading import Context, Reading

PartFactory.part_type_for.update(
    {
        f"application/vnd.ms-powerpoint.{kind}.macroEnabled.main+xml": PresentationPart
        for kind in ("slideshow", "template")
    }
)


def read(path: Path, context: Context) -> Reading:
    with path.open("rb") as file:
        presentation: Any = Package.open(file).main_document_part
    entries = presentation._element.iterfind(f"{P}sldIdLst/{P}sldId")
    parts = [presentation.related_part(entry.get(f"{R}id")) for entry in entries]
    return read_slides(map(Deck(presentation, parts).slide, parts), len(parts), Writer(context, "slide"))
