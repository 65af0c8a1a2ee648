"""Where data and downloads belong. `runtime.folders` makes the folders."""

import os
from pathlib import Path

import platformdirs


def is_root() -> bool:
    return os.geteuid() == 0


def data_path() -> Path:
    default = "/var/lib/ragsite" if is_root() else platformdirs.user_data_dir("ragsite")
    return Path(os.environ.get("RAGSITE_DATA_DIR") or default).expanduser().resolve()


def cache_path() -> Path:
    # Root's home is closed to the account that PostgreSQL runs under.
    default = "/var/cache/ragsite" if is_root() else platformdirs.user_cache_dir("ragsite")
    return Path(os.environ.get("RAGSITE_CACHE_DIR") or default).expanduser().resolve()
