"""Programs and language data from conda-forge, installed into the cache on first need."""

import asyncio
import os
import shutil
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from ragsite.errors import SetupError, first_line
from ragsite.runtime.folders import cache_dir
from ragsite.runtime.locks import exclusively

CHANNEL = "conda-forge"


def postgresql(major: str) -> Path:
    """The folder of PostgreSQL's executables, with pgvector beside them."""
    specs = [f"postgresql {major}.*", "pgvector >=0.8"]
    label = f"PostgreSQL {major} with pgvector"
    return _provide(f"postgresql-{major}", label, lambda prefix: _install(specs, prefix)) / "bin"


def postgresql_client(major: str) -> Path:
    """The folder of `pg_dump` and `pg_restore`. Those of another version write what this one cannot read."""
    for folder in (cache_dir() / f"postgresql-{major}/bin", Path(f"/usr/lib/postgresql/{major}/bin")):
        if (folder / "pg_restore").exists():
            return folder
    specs, label = [f"postgresql {major}.*"], f"the backup tools of PostgreSQL {major}"
    return _provide(f"postgresql-client-{major}", label, lambda prefix: _install(specs, prefix)) / "bin"


def program(name: str, label: str, spec: str = "") -> Path:
    """The executable of the package that has its name."""
    return _provide(name, label, lambda prefix: _install([spec or name], prefix)) / "bin" / name


def spacy_model() -> Path:
    """A folder to import spaCy's English model from.

    Without it, unstructured fetches the model by itself and writes it into site-packages.
    """
    spec = "spacy-model-en_core_web_sm 3.8.*"
    label = "the language data for reading Word files"
    return _provide("spacy-english-3.8", label, lambda prefix: _unpack(spec, prefix)) / "site-packages"


def _provide(name: str, label: str, fetch: Callable[[Path], Awaitable[None]]) -> Path:
    prefix = cache_dir() / name
    # Packages embed their prefix, so they cannot be built aside and renamed.
    complete = prefix / ".complete"
    if complete.exists():
        return prefix

    async def fetch_in_loop() -> None:
        await fetch(prefix)

    with exclusively(cache_dir() / f"{name}.lock"):
        if not complete.exists():
            print(f"Downloading {label}…", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            umask = os.umask(0o022)  # Another account may have to run these.
            try:
                asyncio.run(fetch_in_loop())
            except Exception as error:  # rattler's errors share no base class.
                raise SetupError(
                    f"Could not download {label} from {CHANNEL} ({first_line(error)}); "
                    "check the network connection and run this again."
                ) from error
            finally:
                os.umask(umask)
            complete.touch()
    return prefix


async def _install(specs: list[str], prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        [CHANNEL],
        specs,
        gateway=rattler.Gateway(cache_dir=cache_dir() / "conda-index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache_dir() / "conda-packages", show_progress=sys.stderr.isatty())


async def _unpack(spec: str, prefix: Path) -> None:
    """One package's files, without the Python that it depends on."""
    import rattler
    from rattler.package_streaming import download_and_extract

    gateway = rattler.Gateway(cache_dir=cache_dir() / "conda-index")
    found = await gateway.query([CHANNEL], ["noarch"], [spec], recursive=False)
    record = max((record for records in found for record in records), key=lambda record: record.version)
    await download_and_extract(rattler.Client(), record.url, prefix, record.sha256)
