"""Loads the small models, once each, on the device that there is."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ParamSpec, TypeVar

from ragsite.errors import ModelNotLoaded, first_line

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
GPU_DRIVERS = [Path("/dev/nvidiactl"), Path("/dev/dxg"), Path("/dev/kfd")]  # NVIDIA, WSL and AMD.


def one_at_a_time(load: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a cached function, so that threads which ask at the same time share one copy of a model."""
    lock = threading.Lock()

    @functools.wraps(load)
    def locked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with lock:
            return load(*args, **kwargs)

    return locked


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Hide the progress bars while a model loads, and raise a `SetupError` that names it if that fails."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        raise ModelNotLoaded(name, first_line(error)) from error


def device() -> str:
    if not any(map(Path.exists, GPU_DRIVERS)):  # Checked first, to avoid importing PyTorch.
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def precision() -> str:
    """Return the dtype to load in. Most CPUs are slow at the half precision that many models are published in."""
    return "float32" if device() == "cpu" else "auto"
