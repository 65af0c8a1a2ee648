"""Where data and downloads live."""

import os
from pathlib import Path

import platformdirs

from ragsite.errors import SetupError


def is_root() -> bool:
    return os.geteuid() == 0


def data_dir() -> Path:
    default = "/var/lib/ragsite" if is_root() else platformdirs.user_data_dir("ragsite")
    return _folder("RAGSITE_DATA_DIR", default, mode=0o700)


def cache_dir() -> Path:
    # Root's home is closed to the account that PostgreSQL runs under.
    default = "/var/cache/ragsite" if is_root() else platformdirs.user_cache_dir("ragsite")
    return _folder("RAGSITE_CACHE_DIR", default, mode=0o755)


def _folder(variable: str, default: str, mode: int) -> Path:
    path = Path(os.environ.get(variable) or default).expanduser().resolve()
    try:
        if not path.is_dir():
            path.mkdir(mode=mode, parents=True, exist_ok=True)
            path.chmod(mode)
    except OSError as error:
        raise SetupError(f"The folder {path} cannot be made ({error.strerror}); set {variable}.") from error
    return path
