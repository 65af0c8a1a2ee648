"""Finding what a newer text says in place of a quotation from an older one."""

from rapidfuzz import fuzz

from knowledge.index.bm25 import bm25_search
from knowledge.index.corpus import Corpus
from knowledge.models import Extraction
from knowledge.text.sentences import sentence_spans
from knowledge.text.terms import terms_of

MIN_SIMILARITY = 55  # Out of 100.
MAX_CANDIDATES = 5


def successor_of(quote: str, extraction_id: int) -> str:
    """Return the extraction's run of sentences that is most similar to the quotation, or "" if none is close."""
    corpus = Corpus(Extraction.objects.filter(pk=extraction_id).values("pk"))
    weights = dict.fromkeys(terms_of(quote), 1.0)
    candidates, _ = bm25_search(corpus, weights, MAX_CANDIDATES)
    max_run, runs = len(sentence_spans(quote)) + 2, [""]
    for text in corpus.chunks.filter(pk__in=candidates).order_by("position").values_list("text", flat=True):
        spans = sentence_spans(text)
        runs += [text[start:end] for index, (start, _) in enumerate(spans) for _, end in spans[index : index + max_run]]
    best = max(runs, key=lambda run: fuzz.ratio(quote, run))
    return best if fuzz.ratio(quote, best) >= MIN_SIMILARITY else ""
