from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext

from knowledge.parsing.ocr.languages import PACKS
from knowledge.parsing.tesseract import find_tesseract
from ragsite.inference.hub import fetch_model
from ragsite.operations import preparation
from ragsite.operations.command import RagsiteCommand
from ragsite.runtime import programs
from ragsite.runtime.folders import cache_dir


class Command(RagsiteCommand):
    help = gettext("Fills the cache with every program and model that these settings can need, for running offline.")

    def handle(self, *args: Any, **options: Any) -> None:
        preparation.prepare_database()
        preparation.fetch_for_indexing()
        preparation.fetch_for_answering()
        fetch_model(settings.QUESTION_MODEL)
        find_tesseract({*settings.OCR_LANGUAGES, *(pack for packs in PACKS.values() for pack in packs.values())})
        programs.postgresql_client(str(connection.pg_version // 10000))  # type: ignore[attr-defined]
        self.stdout.write(gettext("The cache in {cache_dir} is complete.").format(cache_dir=cache_dir()))
