"""Serves a source tree on an empty database, so that two trees can be measured in one run."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from ragsite.runtime.postgres import EmbeddedPostgres
from tests.support.processes import ROOT, Installation

POLL_S = 0.1
# Comparing documents starts by the clock, so it would fall into one measurement and not into another.
SETTINGS = {"DATABASE_URL": "", "RAGSITE_REQUESTS_PER_MINUTE": "100000", "RAGSITE_NO_DOCUMENT_COMPARISON": "true"}
UNREAD = "SELECT 1 FROM knowledge_extraction WHERE status IN ('queued', 'processing') LIMIT 1"


def add_tree_option(parser: argparse.ArgumentParser) -> None:
    """Add `--tree`, which gives the list `trees`: this tree, and then any others."""
    parser.add_argument(
        "--tree",
        dest="trees",
        action="append",
        default=[ROOT],
        type=lambda name: Path(name).resolve(),
        help="another source tree to measure, such as an earlier release; it keeps its models in its own .cache",
    )


@contextmanager
def installed(tree: Path) -> Iterator[tuple[Installation, str]]:
    """Yield a new installation of the tree, and an admin's token."""
    with tempfile.TemporaryDirectory() as folder:
        program = (sys.executable, tree / "manage.py")
        ragsite = Installation(Path(folder), program, **SETTINGS)
        if tree != ROOT:  # Given converted models that it cannot read, it would fall back to PyTorch, which is slow.
            ragsite.environment["RAGSITE_CACHE_DIR"] = str(tree / ".cache")
        ragsite.run("adduser", "boss", "--role", "admin")
        yield ragsite, ragsite.run("token", "boss").stdout.split()[-1]


def wait_until_read(ragsite: Installation) -> None:
    """Wait until no file is unread. It asks the database, since polling the API would take a tenth of a core."""
    place = EmbeddedPostgres(ragsite.folder / "data").connection_settings()
    with psycopg.connect(
        host=place["HOST"], port=place["PORT"], user=place["USER"], dbname=place["NAME"], autocommit=True
    ) as database:
        while database.execute(UNREAD).rowcount:
            time.sleep(POLL_S)
