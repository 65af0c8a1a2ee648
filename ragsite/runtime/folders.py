"""Locates the folders for data and downloads, and makes them on first need."""

import os
from pathlib import Path

import platformdirs

from ragsite.errors import SetupError


def is_root() -> bool:
    return os.geteuid() == 0


def data_path() -> Path:
    default = "/var/lib/ragsite" if is_root() else platformdirs.user_data_dir("ragsite")
    return Path(os.environ.get("RAGSITE_DATA_DIR") or default).expanduser().resolve()


def data_dir() -> Path:
    return _made(data_path(), "RAGSITE_DATA_DIR", mode=0o700)


def cache_dir() -> Path:
    # Root's home is closed to the account that PostgreSQL runs under.
    default = "/var/cache/ragsite" if is_root() else platformdirs.user_cache_dir("ragsite")
    path = Path(os.environ.get("RAGSITE_CACHE_DIR") or default).expanduser().resolve()
    return _made(path, "RAGSITE_CACHE_DIR", mode=0o755)


def _made(path: Path, variable: str, mode: int) -> Path:
    try:
        if not path.is_dir():
            path.mkdir(mode=mode, parents=True, exist_ok=True)
            path.chmod(mode)
    except OSError as error:
        raise SetupError(f"The folder {path} cannot be made ({error.strerror}); set {variable}.") from error
    return path
