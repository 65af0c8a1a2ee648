"""The real worker, as a process of its own on the tests' database."""

import os
import subprocess
import sys
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from tests.support.processes import ROOT

WORKER = """
import sys
import django
from django.conf import settings
settings.DATABASES["default"]["NAME"] = sys.argv[1]
django.setup()
exec(sys.argv[2])
from ragsite.operations.workers import run_worker
run_worker(exit_with_parent=True)
"""


@contextmanager
def real_worker(prelude=""):
    """`prelude` is Python that the worker runs first, to provoke a fault."""
    environment = {"DJANGO_SETTINGS_MODULE": "ragsite.settings", "RAGSITE_DATA_DIR": str(settings.DATA_DIR)}
    command = [sys.executable, "-c", WORKER, connection.settings_dict["NAME"], prelude]
    with subprocess.Popen(command, env=os.environ | environment, cwd=ROOT, stdin=subprocess.PIPE) as process:
        yield process
