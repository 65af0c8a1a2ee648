"""A model as its makers published it, on PyTorch: for a GPU, to convert from, and when converting fails."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy

from ragsite.inference.executor import device, loading, precision
from ragsite.inference.networks.protocol import Kind, Metadata, Text

WINDOWS = {Kind.RERANKER: 384, Kind.READER: 512}


class Original:
    def __init__(self, kind: Kind, folder: Path, name: str) -> None:
        self.kind = kind
        with loading(name):
            self.model, self.library_tokenizer = _load(kind, str(folder))
        self.metadata = Metadata(WINDOWS.get(kind) or self.model.max_seq_length)
        self.tokenizer = copy.deepcopy(self.library_tokenizer.backend_tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.metadata.window)

    def run(self, texts: Sequence[Text]) -> list[Any]:
        import torch

        if self.kind == Kind.EMBEDDER:
            batch = 4 if device() == "cpu" else 64  # On a CPU, small batches waste the least on padding.
            return list(self.model.encode(list(texts), prompt="", batch_size=batch, show_progress_bar=False))
        if self.kind == Kind.RERANKER:
            return list(numpy.reshape(self.model.predict(list(texts), show_progress_bar=False), (-1, 1)))
        with torch.inference_mode():
            return [self.forward(self.tensors_for([text]))[0].float().cpu().numpy() for text in texts]

    def tensors_for(self, texts: Sequence[Text]) -> dict[str, Any]:
        options = {"padding": True, "truncation": True, "max_length": self.metadata.window, "return_tensors": "pt"}
        return dict(self.library_tokenizer(list(texts), **options).to(self.model.device))

    def forward(self, tensors: dict[str, Any]) -> Any:
        import torch

        if self.kind == Kind.EMBEDDER:
            return self.model(tensors)["sentence_embedding"]
        output = (self.model.model if self.kind == Kind.RERANKER else self.model)(**tensors)
        return torch.stack([output.start_logits, output.end_logits], 1) if self.kind == Kind.READER else output.logits


def _load(kind: Kind, folder: str) -> tuple[Any, Any]:
    import torch
    import transformers

    if kind == Kind.READER:
        model = transformers.AutoModelForQuestionAnswering.from_pretrained(folder, dtype=precision()).to(device())
        return model, transformers.AutoTokenizer.from_pretrained(folder)

    from sentence_transformers import CrossEncoder, SentenceTransformer

    options = {"device": device(), "local_files_only": True, "model_kwargs": {"dtype": precision()}}
    if kind == Kind.EMBEDDER:
        model = SentenceTransformer(folder, **options)
    else:
        model = CrossEncoder(folder, max_length=WINDOWS[kind], activation_fn=torch.nn.Identity(), **options)
    return model.eval(), model.tokenizer
