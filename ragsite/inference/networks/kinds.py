"""Tells embedding models from rerankers by their files.

The library loads either as the other. It gives an embedding model a scoring layer with random weights, for one.
"""

import json
from pathlib import Path
from typing import Any

from django.utils.translation import gettext

from ragsite.errors import SetupError
from ragsite.inference.networks.protocol import Kind


def require_kind(kind: Kind, folder: Path, name: str) -> None:
    """Raise `SetupError` if the model's files show that it is not of this kind."""
    config = _read(folder / "config.json")
    architecture = next(iter(config.get("architectures") or ()), "")
    is_declared_reranker = _read(folder / "config_sentence_transformers.json").get("model_type") == "CrossEncoder"
    is_pooled = (folder / "1_Pooling").is_dir()
    gives_one_score = architecture.endswith("ForSequenceClassification") and len(config.get("id2label") or "1") == 1
    is_reranker = is_declared_reranker or (gives_one_score and not is_pooled)
    if kind == Kind.EMBEDDER and is_reranker:
        raise SetupError(gettext("{name} is a reranker, not an embedding model.").format(name=name))
    # A language model can score by its odds of saying yes.
    could_rerank = not is_pooled and (not architecture or architecture.endswith("ForCausalLM"))
    if kind == Kind.RERANKER and not (is_reranker or could_rerank):
        message = gettext("{name} is not a reranker: it gives no score for a question and a passage.")
        raise SetupError(message.format(name=name))


def _read(path: Path) -> dict[str, Any]:
    """Return the file's object, or an empty one. Loading the model reports a missing or damaged file."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
