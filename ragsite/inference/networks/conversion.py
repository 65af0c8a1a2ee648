"""Converts a model for ONNX Runtime, and checks the result against the original. It runs as a process of its own."""

import json
import logging
import shutil
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy
from django.utils.translation import gettext

from ragsite.errors import first_line
from ragsite.inference.networks.converted import GRAPH, METADATA, TOKENIZER, Converted
from ragsite.inference.networks.original import Original
from ragsite.inference.networks.protocol import Kind, Text
from ragsite.runtime.children import set_up_translation

UNFIT = 3  # The exit status for a model that cannot be converted, however often it is tried.
WEIGHTS = "weights"
READS_FIRST_TOKEN = ("bert", "electra", "roberta", "xlm-roberta")  # Their score needs no other of the last layer.
# Absolute errors of any logit, or component of a unit vector. docs/search.md has those of the default models.
MAX_FLOAT_ERROR, MAX_INT8_LOGIT_ERROR, MAX_INT8_VECTOR_ERROR = 0.001, 1.0, 0.04
# Of other lengths than the one traced, so that a graph which has fixed its shapes fails the check.
_CHECK_TEXTS = [
    ("How many days of leave do I get?", "Employees get 27 days of paid leave each year. " * 6),
    ("How many days of leave do I get?", "The car park has 18 spaces."),
    ("Where do bicycles go?", "Bicycles go in the basement, and cars in the yard."),
    ("What is the hotel limit?", "Hotels are booked through the travel desk."),
    ("Who won the match?", "Restart the router and wait for the green light."),
]
# The quantizer learns from these how large each channel gets.
_CALIBRATION_TEXTS = [
    (
        "When must an incident be reported?",
        "Security > Incidents\nReport a lost laptop within 24 hours (see section 4.2). The officer on duty will lock "
        "it, and tell you what to do next.\n- Do not wait until Monday.\n- Keep the ticket's number, such as IT-2041.",
    ),
    (
        "what does the enzyme do in liver cells",
        "Of 312 patients, 41% had raised levels of the enzyme, which breaks down fatty acids. The trial began in "
        "Lisbon in 1998, and its authors found no effect on mortality.",
    ),
    ("Wie lange gilt die Garantie?", "Modell | Preis | Garantie\nA7 | 1.299,00 € | zwei Jahre"),
]


def convert(original: Original, target: Path, is_quantized: bool) -> None:
    texts = _inputs_for(original.kind, _CHECK_TEXTS)
    expected, is_embedder = original.run(texts), original.kind == Kind.EMBEDDER
    _trim(original)
    _export(original, target / GRAPH)
    if len(list(target.iterdir())) > 1:
        raise ValueError(gettext("it is too large for one file"))
    if is_quantized:
        from ragsite.inference.networks.quantization import quantize

        samples = [original.tensors_for([text]) for text in _inputs_for(original.kind, _CALIBRATION_TEXTS)]
        quantize(target / GRAPH, [{name: tensor.numpy() for name, tensor in each.items()} for each in samples])
    _externalize_weights(target / GRAPH)
    original.tokenizer.save(str(target / TOKENIZER))
    (target / METADATA).write_text(json.dumps(asdict(original.metadata)))
    errors = [
        abs(wanted - got).max() / (numpy.linalg.norm(wanted) if is_embedder else 1)
        for wanted, got in zip(expected, Converted(target).run(texts), strict=True)
    ]
    int8_limit = MAX_INT8_VECTOR_ERROR if is_embedder else MAX_INT8_LOGIT_ERROR
    if not (error := numpy.max(errors)) <= (int8_limit if is_quantized else MAX_FLOAT_ERROR):  # Or it is NaN.
        raise ValueError(gettext("the converted model's output is off by {error:.3f}").format(error=error))


def _trim(original: Original) -> None:
    """Remove work that cannot change the result of one text without padding: a third of the reranker's."""
    from transformers import PreTrainedModel

    model = next(module for module in original.model.modules() if isinstance(module, PreTrainedModel))
    model.set_attn_implementation("eager")  # The default is exported with guards against rows of nothing but padding.
    model.register_forward_pre_hook(lambda _, args, named: (args, named | {"attention_mask": None}), with_kwargs=True)
    if original.kind == Kind.RERANKER and model.config.model_type in READS_FIRST_TOKEN:
        after_attention = model.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, states: tuple(each[:, :1] for each in states))


def _export(original: Original, graph: Path) -> None:
    import torch

    traced = original.tensors_for(_inputs_for(original.kind, [("Who signs?", "The manager signs the form.")]))

    class Positional(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = original.model

        def forward(self, *tensors: Any) -> Any:
            return original.forward(dict(zip(traced, tensors, strict=True)))

    axes = {name: {1: "tokens"} for name in traced}
    torch.onnx.export(
        Positional().eval(), tuple(traced.values()), graph, input_names=list(traced), dynamic_axes=axes, dynamo=False
    )


def _externalize_weights(graph: Path) -> None:
    """Move the weights to a file that ONNX Runtime can memory-map, so that unused word vectors take no memory."""
    import onnx

    onnx.save(onnx.load(graph), graph, save_as_external_data=True, location=WEIGHTS)
    shutil.copymode(graph, graph.with_name(WEIGHTS))


def _inputs_for(kind: Kind, pairs: list[tuple[str, str]]) -> list[Text]:
    return [" ".join(pair) if kind == Kind.EMBEDDER else pair for pair in pairs]


if __name__ == "__main__":
    set_up_translation()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)  # The quantizer gives advice through the root logger.
    kind, source, target, precision = sys.argv[1:]
    loaded = Original(Kind(kind), Path(source), source)
    try:
        convert(loaded, Path(target), precision == "int8")
    except (OSError, MemoryError):
        raise
    except Exception as error:  # Exporters fail in many ways.
        print(first_line(error), file=sys.stderr)
        sys.exit(UNFIT)
