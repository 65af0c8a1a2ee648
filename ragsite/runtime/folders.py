"""The folders for data and downloads, made when first asked for."""

from pathlib import Path

from ragsite.errors import SetupError
from ragsite.runtime.locations import cache_path, data_path


def data_dir() -> Path:
    return _made(data_path(), "RAGSITE_DATA_DIR", mode=0o700)


def cache_dir() -> Path:
    return _made(cache_path(), "RAGSITE_CACHE_DIR", mode=0o755)


def _made(path: Path, variable: str, mode: int) -> Path:
    try:
        if not path.is_dir():
            path.mkdir(mode=mode, parents=True, exist_ok=True)
            path.chmod(mode)
    except OSError as error:
        raise SetupError(f"The folder {path} cannot be made ({error.strerror}); set {variable}.") from error
    return path
