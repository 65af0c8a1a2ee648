"""Documents that a text mentions by their titles."""

from collections import Counter

from django.db.models import F

from knowledge.index.corpus import Corpus
from knowledge.models import Extraction
from knowledge.text.terms import terms_of
from ragsite.runtime.database import IsAmong

LONGEST_NAME = 8  # Terms.
MOST_TERMS = 300
MOST_NAMESAKES = 3
COMMON = 0.02  # A word in more than this share of passages is a word, though some document has it as its title.


def documents_named_in(text: str, corpus: Corpus) -> list[int]:
    """Their extractions, the longest name first."""
    terms = terms_of(text)[:MOST_TERMS]
    runs = {" ".join(terms[start : start + size]) for start in range(len(terms)) for size in range(1, LONGEST_NAME + 1)}
    named = Extraction.objects.filter(IsAmong(F("name"), sorted(runs)), pk__in=corpus.extractions)
    found = list(named.order_by("pk").values_list("pk", "name")[:200])
    namesakes, often = Counter(name for _, name in found), max(round(COMMON * corpus.size), 5)
    words = [name for name in namesakes if " " not in name]
    common = {word for word, hits in (corpus.hits(words) if words else {}).items() if len(hits.places) >= often}
    distinct = {
        name
        for name, count in namesakes.items()
        if count <= MOST_NAMESAKES
        and not any(name != other and f" {name} " in f" {other} " for other in namesakes)
        and name not in common
    }
    return [pk for pk, name in sorted(found, key=lambda row: -len(row[1])) if name in distinct]
