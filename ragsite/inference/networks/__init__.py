"""The small models. On a CPU each is converted once for ONNX Runtime; failing that, or on a GPU, PyTorch runs it."""

import hashlib
import logging
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from django.utils.translation import gettext

from ragsite.errors import first_line
from ragsite.inference.executor import device
from ragsite.inference.hub import LocalModel
from ragsite.inference.networks.converted import Converted
from ragsite.inference.networks.original import Original
from ragsite.inference.networks.protocol import Kind, Network
from ragsite.runtime.children import child_environment
from ragsite.runtime.folders import cache_dir
from ragsite.runtime.locks import exclusively

__all__ = ["Kind", "Network", "load_network", "prepare_network"]

logger = logging.getLogger(__name__)

RECIPE = 4  # Changes with the way of converting, so that earlier results are not used.


def load_network(kind: Kind, source: LocalModel, name: str, quantized: bool = False) -> Network:
    """One that does not survive quantizing is converted without it."""
    for is_quantized in dict.fromkeys([quantized, False]) if device() == "cpu" else ():
        try:
            if folder := _converted(kind, source, name, is_quantized):
                return Converted(kind, folder)
        except Exception as error:  # A full or read-only cache, or a damaged graph.
            logger.warning("%s runs on PyTorch, which is slower (%s).", name, first_line(error))
            break
    return Original(kind, source.folder, name)


def prepare_network(kind: Kind, source: LocalModel, name: str, quantized: bool = False) -> None:
    """Converts it ahead of its first use, without loading it. A failure is reported at that use."""
    if device() == "cpu":
        with suppress(OSError):
            _converted(kind, source, name, quantized)


def _converted(kind: Kind, source: LocalModel, name: str, is_quantized: bool) -> Path | None:
    from ragsite.inference.networks.conversion import UNFIT

    precision = "int8" if is_quantized else "float32"
    key = hashlib.sha256(f"{source.folder}:{source.revision}:{kind}:{precision}:{RECIPE}".encode()).hexdigest()[:32]
    folder = cache_dir() / "graphs" / key
    unfit, draft = folder.with_suffix(".unfit"), folder.with_suffix(".partial")
    if not (folder.exists() or unfit.exists()):
        with exclusively(cache_dir() / "graphs.lock"):
            if not (folder.exists() or unfit.exists()):
                print(
                    gettext("Preparing the model {name} for this processor…").format(name=name),
                    file=sys.stderr,
                    flush=True,
                )
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(parents=True)
                result = _convert(kind, source.folder, draft, precision)
                if not result.returncode:
                    return draft.rename(folder)
                shutil.rmtree(draft)
                reason = result.stderr.strip().rpartition("\n")[2]
                if result.returncode != UNFIT:
                    raise OSError(reason or gettext("converting it was cut short"))
                logger.warning("%s cannot be converted to %s: %s", name, precision, reason)
                unfit.touch()
    return folder if folder.exists() else None


def _convert(kind: Kind, source: Path, target: Path, precision: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", "-m", f"{__name__}.conversion", kind, str(source), str(target), precision]
    return subprocess.run(
        command, env=child_environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True, umask=0o022
    )
