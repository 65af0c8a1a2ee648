"""Documents that a text mentions by their titles."""

from collections import Counter

from django.db.models import QuerySet

from knowledge.models import Chunk, Extraction
from knowledge.retrieval.keywords import Corpus, passages_with
from knowledge.terms import terms_of

LONGEST_NAME = 8  # Terms.
MOST_TERMS = 300
MOST_NAMESAKES = 3
COMMON = 0.02  # A word in more than this share of passages is a word, though some document has it as its title.


def documents_named_in(text: str, chunks: QuerySet[Chunk], corpus: Corpus) -> list[int]:
    """Their extractions, the longest name first."""
    terms = terms_of(text)[:MOST_TERMS]
    runs = {" ".join(terms[start : start + size]) for start in range(len(terms)) for size in range(1, LONGEST_NAME + 1)}
    named = Extraction.objects.filter(name__in=runs, pk__in=chunks.filter(position=0).values("extraction"))
    found = list(named.order_by("pk").values_list("pk", "name")[:200])
    namesakes, often = Counter(name for _, name in found), max(round(COMMON * corpus.size), 5)
    distinct = {
        name
        for name, count in namesakes.items()
        if count <= MOST_NAMESAKES
        and not any(name != other and f" {name} " in f" {other} " for other in namesakes)
        and (" " in name or len(passages_with(chunks, [name], often)) < often)
    }
    return [pk for pk, name in sorted(found, key=lambda row: -len(row[1])) if name in distinct]
