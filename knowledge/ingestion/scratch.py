"""Folders for the files that are being read. A job owns its folder by a file lock, which ends with its process."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext

from ragsite.errors import SetupError, is_disk_full
from ragsite.runtime.locks import exclusively, try_exclusively

logger = logging.getLogger(__name__)

OWNER = ".owner"


@contextmanager
def scratch_folder(extraction_id: int) -> Iterator[Path]:
    """Yield a new folder inside the private data folder, and remove it when the block ends."""
    remove_unowned_folders()
    with ExitStack() as stack:
        try:
            with _no_sweeping():
                _root().mkdir(exist_ok=True)
                folder = Path(tempfile.mkdtemp(prefix=f"{extraction_id}-", dir=_root()))
                stack.callback(_remove, folder)
                try_exclusively(stack.enter_context((folder / OWNER).open("a")))
        except OSError as error:
            if is_disk_full(error):
                raise
            raise SetupError(
                gettext(
                    "The server cannot write in scratch/, in its data folder ({reason}); "
                    "make that writable, and choose “Read again”."
                ).format(reason=error.strerror)
            ) from error
        yield folder


def remove_unowned_folders() -> None:
    """Remove what killed workers left on this machine. A running job removes its own folder."""
    if not _root().is_dir():
        return
    with _no_sweeping():
        unowned = [folder for folder in _root().iterdir() if not _is_owned(folder)]
    for folder in unowned:
        _remove(folder)


def _is_owned(folder: Path) -> bool:
    with suppress(OSError), (folder / OWNER).open("r+") as lock:
        return not try_exclusively(lock)
    return False


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        shutil.rmtree(folder)  # For the reason, if anything is left.
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        logger.error("%s could not be removed (%s); it will be tried again.", folder, error.strerror)


def _no_sweeping() -> AbstractContextManager[object]:
    """Hold off the sweep, which would take a folder for unowned between its being made and being locked."""
    return exclusively(settings.DATA_DIR / "scratch.lock")


def _root() -> Path:
    return Path(settings.DATA_DIR, "scratch")
