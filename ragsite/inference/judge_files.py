"""Fetches the judge and converts it to int8. Of a download, only the converted weights are kept: a quarter of it."""

import hashlib
import logging
import shutil
import subprocess
import sys
from pathlib import Path

from django.utils.translation import gettext

from ragsite.errors import ModelNotLoaded
from ragsite.inference.hub import cached_model, fetch_model, is_folder
from ragsite.runtime.children import child_environment
from ragsite.runtime.folders import cache_dir
from ragsite.runtime.locks import exclusively

logger = logging.getLogger(__name__)

TOKENIZER, EMBEDDINGS, ENCODER, DECODER = "tokenizer.json", "embeddings.npy", "encoder.onnx", "decoder.onnx"
WINDOW = 512  # Tokens.
START_TOKEN, END_TOKEN = 0, 1


def cached_judge(name: str) -> Path | None:
    folder = _home(name)
    return folder if (folder / DECODER).is_file() else None


def fetch_judge(name: str) -> Path:
    """Return the folder of the converted model, making it if need be."""
    if cached := cached_judge(name):
        return cached
    with exclusively(cache_dir() / "judges.lock"):
        return cached_judge(name) or _convert(name)


def _home(name: str) -> Path:
    if is_folder(name) and (own := cached_model(name)):
        key = hashlib.sha256(f"{own.folder}:{own.revision}".encode()).hexdigest()[:32]
        return own.folder if (own.folder / DECODER).is_file() else cache_dir() / "judges" / key
    return cache_dir() / "judges" / name.replace("/", "--")


def _convert(name: str) -> Path:
    source, folder = fetch_model(name).folder, _home(name)
    draft = folder.with_name(f"{folder.name}.partial")
    logger.info("Converting the model %s to int8.", name)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    command = [sys.executable, "-P", "-m", "ragsite.inference.graphs.t5", str(source), str(draft)]
    result = subprocess.run(
        command, env=child_environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True, umask=0o022
    )
    if result.returncode:
        shutil.rmtree(draft, ignore_errors=True)
        reason = result.stderr.strip().rpartition("\n")[2] if result.returncode > 0 else ""
        raise ModelNotLoaded(name, reason or gettext("converting it was cut short"))
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
    if not is_folder(name):
        shutil.rmtree(source.parent)
    return folder
