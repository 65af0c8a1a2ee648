"""Embedders and rerankers that go together."""

from typing import NamedTuple


class Preset(NamedTuple):
    embedder: str
    reranker: str


ENGLISH = Preset("sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2")
MULTILINGUAL = Preset(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
)
PRESETS = {"english": ENGLISH, "multilingual": MULTILINGUAL}
# For a reranker, a model that is ten times quicker and whose logits are on the same scale.
FIRST_PASS_RERANKERS = {ENGLISH.reranker: "cross-encoder/ms-marco-TinyBERT-L2-v2"}
