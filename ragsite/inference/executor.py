"""The thread on which the small models load and run.

One call already uses every core, and tokenizers are not safe to share between threads.
"""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import ParamSpec, TypeVar

from django.utils.translation import gettext

from ragsite.errors import SetupError, first_line
from ragsite.runtime.database import release_connection

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
GPU_DRIVERS = [Path("/dev/nvidiactl"), Path("/dev/dxg"), Path("/dev/kfd")]  # NVIDIA, WSL and AMD.

_executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="inference")


def infer(call: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    release_connection()
    return _executor.submit(call, *args, **kwargs).result()


def on_inference_thread(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    return functools.wraps(call)(functools.partial(infer, call))


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Hide the progress bars while a model loads, and raise a `SetupError` that names it if that fails."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        message = gettext("The model {name} could not be loaded ({reason}).")
        raise SetupError(message.format(name=name, reason=first_line(error))) from error


def device() -> str:
    if not any(map(Path.exists, GPU_DRIVERS)):  # Checked first, to avoid importing PyTorch.
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def precision() -> str:
    """Return the dtype to load in. Most CPUs are slow at the half precision that many models are published in."""
    return "float32" if device() == "cpu" else "auto"
