"""Sets up child Python processes, for work that may crash or must give its memory back."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import django
from django.conf import settings

from ragsite.runtime import environment
from ragsite.runtime.folders import data_path
from ragsite.runtime.startup import python_environment


def child_environment() -> dict[str, str]:
    """Return the environment in which a child imports this copy of Ragsite, wherever it starts."""
    return python_environment()


def follow_parent(grace_s: float, on_message: Callable[[], None] = lambda: None) -> None:
    """Stop this process when its standard input closes, as it does however the parent ends, SIGKILL included."""

    def follow() -> None:
        with suppress(OSError):
            while os.read(sys.stdin.fileno(), 1):
                on_message()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(grace_s)
        os._exit(1)

    threading.Thread(target=follow, name="parent", daemon=True).start()


def set_up_translation() -> None:
    """Set Django up in a child for gettext alone, with no apps, secrets or database."""
    settings.configure(LANGUAGE_CODE=environment.text("RAGSITE_LANGUAGE", "en"), LOCALE_PATHS=[data_path() / "locale"])
    django.setup()
