"""A model on ONNX Runtime. It needs no PyTorch, whose import alone takes seconds and hundreds of MB."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
import psutil

from ragsite.inference.networks.protocol import Metadata, Text

GRAPH, TOKENIZER, METADATA = "graph.onnx", "tokenizer.json", "facts.json"
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count() or 1
_cores = ThreadPoolExecutor(min(CORES, 16), thread_name_prefix="network")


class Converted:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.metadata = Metadata(json.loads((folder / METADATA).read_text())["window"])
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The models are small, and do best with a core for each text.
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # It would keep a plan, and its memory, for every length.
        # Idle threads would otherwise spin, and starve the other models and processes.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
        self.inputs = [entry.name for entry in self.session.get_inputs()]

    def run(self, texts: Sequence[Text]) -> list[Any]:
        """Run each text alone: nothing is spent on padding, and a quantized result does not depend on its batch."""
        return list((_cores.map if len(texts) > 1 else map)(self._run_one, texts))

    def _run_one(self, text: Text) -> Any:
        encoding = self.tokenizer.encode(*((text,) if isinstance(text, str) else text))
        inputs = {name: numpy.array([getattr(encoding, _FIELDS[name])], "int64") for name in self.inputs}
        return self.session.run(None, inputs)[0][0]
