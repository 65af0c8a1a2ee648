"""A model as its makers published it, on PyTorch: for a GPU, to convert from, and when converting fails."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy

from ragsite.inference.executor import device, loading, precision
from ragsite.inference.networks.protocol import Kind, Metadata, Text

RERANKER_WINDOW = 384  # Tokens.


class Original:
    def __init__(self, kind: Kind, folder: Path, name: str) -> None:
        self.kind = kind
        with loading(name):
            self.model = _load(kind, str(folder))
        self.library_tokenizer = self.model.tokenizer
        self.metadata = Metadata(RERANKER_WINDOW if kind == Kind.RERANKER else self.model.max_seq_length)
        self.tokenizer = copy.deepcopy(self.library_tokenizer.backend_tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.metadata.window)

    def run(self, texts: Sequence[Text]) -> list[Any]:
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
