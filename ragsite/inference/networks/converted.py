"""A model on ONNX Runtime. It needs no PyTorch, whose import alone takes seconds and hundreds of MB."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy

from ragsite.inference.networks.protocol import Metadata, Text
from ragsite.inference.scheduler import scheduler
from ragsite.inference.sessions import open_session

GRAPH, TOKENIZER, METADATA = "graph.onnx", "tokenizer.json", "facts.json"
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


class Converted:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self.metadata = Metadata(json.loads((folder / METADATA).read_text())["window"])
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.session = open_session(folder / GRAPH)  # The models are small, and do best with a core for each text.
        self.inputs = [entry.name for entry in self.session.get_inputs()]

    def run(self, texts: Sequence[Text]) -> list[Any]:
        """Run each text alone: nothing is spent on padding, and a quantized result does not depend on its batch."""
        return scheduler.run_each(self.run_one, texts)

    def run_one(self, text: Text) -> Any:
        inputs = tensors_for(self.tokenizer, text)
        return self.session.run(None, {name: inputs[name] for name in self.inputs})[0][0]


def tensors_for(tokenizer: Any, text: Text) -> dict[str, Any]:
    [encoding] = tokenizer.encode_batch_fast([text])  # Unlike `encode`, it lets other threads run meanwhile.
    return {name: numpy.array([getattr(encoding, field)], "int64") for name, field in _FIELDS.items()}
