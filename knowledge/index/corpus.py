"""The protocol of a search back end: the chunks that one search may use, and their terms and vectors.

`embedded.py` and `opensearch/corpus.py` implement it. `knowledge.retrieval.backends` chooses between them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from knowledge.index.postings import Array, Directory
from knowledge.models import Chunk, EmbeddingSpace


@dataclass(frozen=True)
class Hits:
    """The chunks in scope that have a term, by their places in the corpus's directory, in order."""

    places: Array
    counts: Array
    # How many more have the term, where the directory lists only the best.
    unlisted: int = 0
    unlisted_extractions: int = 0  # Counted only if the term was also found as a name.

    @property
    def frequency(self) -> int:
        return len(self.places) + self.unlisted


class Frequency(NamedTuple):
    """How many chunks and extractions in scope have a term."""

    chunks: int
    extractions: int


class Corpus(Protocol):
    extractions: RawSQL  # The ids of those in scope for this one search, which alone decide what may be returned.
    chunks: QuerySet[Chunk]
    size: int  # Chunks.
    extraction_count: int
    mean_length: float  # Of a chunk, in terms.
    # These two hold for the last `hits`.
    directory: Directory
    owners: Array  # The place of each chunk's extraction.

    def hits(self, terms: Sequence[str], weights: Mapping[str, float] | None = None) -> dict[str, Hits]:
        """Return each term's postings, leaving out the terms that have none.

        A back end may list only the best chunks: by BM25 for the terms that have `weights`, and again for the others.
        """

    def frequencies(self, terms: Sequence[str]) -> dict[str, Frequency]:
        """Return the frequency of each term that occurs in scope."""

    def extractions_with(self, terms: Sequence[str]) -> set[int]:
        """Return the ids of all the extractions that have every one of the terms, in whichever chunks."""

    def texts_with(self, terms: Sequence[str], limit: int) -> list[str]:
        """Return the texts of about `limit` chunks, sampled from those that have any of the terms."""

    def vector_candidates(self, space: EmbeddingSpace, vector: Array) -> list[int]:
        """Return the ids of the chunks that are likely to be nearest, for an exact comparison."""
