import subprocess
import sys

import numpy
import pytest

from ragsite.inference import networks
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind, load_network
from ragsite.inference.networks.converted import Converted
from ragsite.inference.networks.original import Original
from ragsite.inference.presets import ENGLISH, ENGLISH_READER
from tests.support.processes import ROOT

PAIRS = [
    ("Who pays for the taxi?", "The company pays for taxis after 22:00."),
    ("Who pays for the taxi?", "Café 東京 is closed.\n" * 200),
    ("When is payday?", "Salaries are paid on the 25th."),
    ("When is payday?", ""),
]
MODELS = {Kind.EMBEDDER: ENGLISH.embedder, Kind.RERANKER: ENGLISH.reranker, Kind.READER: ENGLISH_READER}


@pytest.mark.parametrize(("kind", "name"), MODELS.items())
def test_a_converted_model_agrees_with_its_original_on_other_texts(kind, name):
    texts = [text for _, text in PAIRS] if kind == Kind.EMBEDDER else PAIRS
    converted, original = (
        load_network(kind, fetch_model(name), name, quantized=True),
        Original(kind, fetch_model(name).folder, name),
    )
    assert isinstance(converted, Converted)
    ours, theirs = (numpy.concatenate(each.run(texts), axis=None) for each in (converted, original))
    assert numpy.corrcoef(ours, theirs)[0, 1] > 0.97
    assert numpy.array_equal(converted.run(texts[:1])[0], converted.run(texts)[0])


def test_when_converting_fails_the_original_runs(monkeypatch, tmp_path):
    monkeypatch.setattr(networks, "cache_dir", lambda: tmp_path)
    monkeypatch.setattr(networks, "_convert", lambda *_: subprocess.CompletedProcess([], -9, "", ""))
    network = load_network(Kind.RERANKER, fetch_model(ENGLISH.reranker), ENGLISH.reranker, True)
    right, wrong = network.run(PAIRS[:2])
    assert (right[0] > wrong[0], list((tmp_path / "graphs").iterdir())) == (True, [])


def test_pytorch_is_not_imported():
    program = f"from ragsite.inference.rerankers import *; LocalReranker({ENGLISH.reranker!r}).score('Why?', ['So.']); "
    program = "import django, sys; django.setup(); " + program + "sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
