"""A model as its makers published it, on PyTorch: for a GPU, to convert from, and when converting fails."""

import copy
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy

from ragsite.inference.loading import device, loading, precision
from ragsite.inference.networks.kinds import require_kind
from ragsite.inference.networks.protocol import RERANKER_WINDOW, Kind, Metadata, Text
from ragsite.inference.scheduler import scheduler

TEXTS_PER_UNIT = 32


class Original:
    def __init__(self, kind: Kind, folder: Path, name: str) -> None:
        self.kind, self._lock = kind, threading.Lock()
        if kind == Kind.RERANKER:
            require_kind(kind, folder, name)
        with loading(name):
            self.model = _load(kind, str(folder))
        self.library_tokenizer = self.model.tokenizer
        self.metadata = Metadata(RERANKER_WINDOW if kind == Kind.RERANKER else self.model.max_seq_length)
        self.tokenizer = copy.deepcopy(self.library_tokenizer.backend_tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.metadata.window)

    def run(self, texts: Sequence[Text]) -> list[Any]:
        units = (texts[start : start + TEXTS_PER_UNIT] for start in range(0, len(texts), TEXTS_PER_UNIT))
        return [result for unit in units for result in scheduler.run_each(self._run_alone, [unit])[0]]

    def _run_alone(self, texts: Sequence[Text]) -> list[Any]:
        with self._lock:  # PyTorch uses every core, and the library's tokenizer is not safe to share.
            return self.run_batch(texts)

    def run_batch(self, texts: Sequence[Text]) -> list[Any]:
        if self.kind == Kind.EMBEDDER:
            batch = 4 if device() == "cpu" else 64  # On a CPU, small batches waste the least on padding.
            return list(self.model.encode(list(texts), prompt="", batch_size=batch, show_progress_bar=False))
        return list(numpy.reshape(self.model.predict(list(texts), show_progress_bar=False), (-1, 1)))

    def tensors_for(self, texts: Sequence[Text]) -> dict[str, Any]:
        options = {"padding": True, "truncation": True, "max_length": self.metadata.window, "return_tensors": "pt"}
        return dict(self.library_tokenizer(list(texts), **options).to(self.model.device))

    def forward(self, tensors: dict[str, Any]) -> Any:
        if self.kind == Kind.EMBEDDER:
            return self.model(tensors)["sentence_embedding"]
        return self.model.model(**tensors).logits


def _load(kind: Kind, folder: str) -> Any:
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer

    options = {"device": device(), "local_files_only": True, "model_kwargs": {"dtype": precision()}}
    if kind == Kind.EMBEDDER:
        model = SentenceTransformer(folder, **options)
    else:
        model = CrossEncoder(folder, max_length=RERANKER_WINDOW, activation_fn=torch.nn.Identity(), **options)
    return model.eval()
