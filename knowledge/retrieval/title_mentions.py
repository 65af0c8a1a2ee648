"""Finds the documents that a text mentions by their titles."""

from collections import Counter

from django.db.models import F

from knowledge.index.corpus import Corpus
from knowledge.models import Extraction
from knowledge.text.terms import terms_of
from ragsite.runtime.database import IsAmong

MAX_TITLE_TERMS = 8
MAX_TERMS = 300
MAX_NAMESAKES = 3
COMMON_SHARE = 0.02  # A one-word title that is in this share of the passages is taken for an ordinary word.


def mentioned_documents(text: str, corpus: Corpus) -> list[int]:
    """Return the ids of the mentioned documents' extractions, the longest title first."""
    terms = terms_of(text)[:MAX_TERMS]
    sizes = range(1, MAX_TITLE_TERMS + 1)
    ngrams = {" ".join(terms[start : start + size]) for start in range(len(terms)) for size in sizes}
    named = Extraction.objects.filter(IsAmong(F("name"), sorted(ngrams)), pk__in=corpus.extractions)
    found = list(named.order_by("pk").values_list("pk", "name")[:200])
    namesakes, often = Counter(name for _, name in found), max(round(COMMON_SHARE * corpus.size), 5)
    words = [name for name in namesakes if " " not in name]
    common = {word for word, each in (corpus.frequencies(words) if words else {}).items() if each.chunks >= often}
    distinct = {
        name
        for name, count in namesakes.items()
        if count <= MAX_NAMESAKES
        and not any(name != other and f" {name} " in f" {other} " for other in namesakes)
        and name not in common
    }
    return [pk for pk, name in sorted(found, key=lambda row: -len(row[1])) if name in distinct]
