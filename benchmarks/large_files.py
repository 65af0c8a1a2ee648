"""Measures whether time and memory grow in proportion to a file's size: python benchmarks/large_files.py"""

import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import openpyxl
import psutil
from reportlab.pdfgen.canvas import Canvas

ROOT = Path(__file__).resolve().parents[1]
CASES = [("pdf", 50, "pages"), ("pdf", 500, "pages"), ("xlsx", 5_000, "rows"), ("xlsx", 50_000, "rows")]
DEMO_TEXT = " ".join(path.read_text() for path in sorted((ROOT / "ragsite/operations/demo/documents").glob("*.md")))
WORDS = re.findall(r"\b[a-z]{2,9}\b", DEMO_TEXT)


def write_file(path: Path, size: int) -> None:
    chance = random.Random(size)
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook(write_only=True)
        sheet = workbook.create_sheet("Orders")
        sheet.append(["Order", "Customer", "Item", "Quantity", "Price"])
        for number in range(size):
            sheet.append([number, *chance.sample(WORDS, 2), chance.randint(1, 99), chance.randint(100, 9999) / 100])
        workbook.save(path)
        return
    canvas = Canvas(str(path))
    for _ in range(size):
        for line in range(40):
            canvas.drawString(72, 740 - 15 * line, " ".join(chance.sample(WORDS, 11)).capitalize() + ".")
        canvas.showPage()
    canvas.save()


def megabytes() -> float:
    """Return the resident memory of this process and its parser, without PostgreSQL."""
    own = psutil.Process()
    parsers = [child for child in own.children() if "isolation" in " ".join(child.cmdline())]
    return sum(process.memory_info().rss for process in (own, *parsers)) / 2**20


def measure(path: Path, size: int, unit: str) -> None:
    import django

    django.setup()
    from django.core.files import File

    from knowledge.actions.collections import ensure_collection
    from knowledge.actions.uploads import upload_file
    from knowledge.ingestion.pipeline import ingest
    from knowledge.models import Extraction
    from ragsite.accounts.identity import OPERATOR
    from ragsite.operations.preparation import prepare_database

    def add(file: Path) -> Extraction:
        with file.open("rb") as content:
            document = upload_file(OPERATOR, ensure_collection(OPERATOR), file.name, File(content)).document
        ingest(document.newest_extraction_id or 0)
        return Extraction.objects.defer(*Extraction.BULKY).get(pk=document.newest_extraction_id or 0)

    prepare_database()
    write_file(small := path.with_stem("warm-up"), 2 if unit == "pages" else 200)
    add(small)
    samples, finished, started = [megabytes()], threading.Event(), time.monotonic()

    def watch() -> None:
        while not finished.wait(0.1):
            samples.append(megabytes())

    threading.Thread(target=watch, daemon=True).start()
    extraction = add(path)
    finished.set()
    print(
        f"{size:,} {unit}: {extraction.status}, {extraction.chunk_count:,} passages, "
        f"{time.monotonic() - started:.0f} s, {max(samples) - samples[0]:.0f} MB above the {samples[0]:.0f} MB at rest"
    )


def main() -> None:
    if len(sys.argv) > 1:
        measure(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
        return
    for suffix, size, unit in CASES:  # Each in a fresh process, on an empty database.
        with tempfile.TemporaryDirectory() as folder:
            write_file(path := Path(folder, f"large.{suffix}"), size)
            own = {"RAGSITE_DATA_DIR": f"{folder}/data", "DATABASE_URL": "", "PYTHONPATH": str(ROOT)}
            environment = os.environ | own | {"DJANGO_SETTINGS_MODULE": "ragsite.settings"}
            subprocess.run([sys.executable, __file__, path, str(size), unit], env=environment, check=True)


if __name__ == "__main__":
    main()
