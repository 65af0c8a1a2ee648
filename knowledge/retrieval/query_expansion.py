"""Query expansion from the documents in scope: spelling correction, and acronyms in both their forms."""

import re
import string
from collections import Counter

from django.db.models import Count, Q

from knowledge.index.corpus import Corpus
from knowledge.models import Acronym
from knowledge.text.document_names import NAME
from knowledge.text.terms import terms_of
from ragsite.inference.tokens import TokenCounter

MAX_TYPOS = 3
MAX_ACRONYMS = 3
SAMPLED_PASSAGES = 30
_WORD = re.compile(r"\b[A-Za-z][a-z]{3,19}\b")


def correct_typos(question: str, corpus: Corpus, tokens: TokenCounter) -> str:
    """Replace each word that neither the documents nor the embedder knows by a document's word one edit away."""
    rare = [word for word in dict.fromkeys(_WORD.findall(question)) if not _is_common(word, tokens)]
    terms = {word: terms_of(word)[0] for word in rare[: 4 * MAX_TYPOS] if terms_of(word)}
    known = corpus.frequencies([prefix + term for term in terms.values() for prefix in ("", NAME)]) if terms else {}
    for word in [word for word, term in terms.items() if term not in known and NAME + term not in known][:MAX_TYPOS]:
        edits = _single_edits(word.lower())
        texts = " ".join(corpus.texts_with(sorted(set(terms_of(" ".join(edits)))), SAMPLED_PASSAGES))
        if meant := Counter(each for each in re.findall(r"[a-z]+", texts.lower()) if each in edits).most_common(1):
            question = re.sub(rf"\b{word}\b", meant[0][0], question)
    return question


def acronym_variants(question: str, corpus: Corpus, tokens: TokenCounter) -> list[str]:
    """Return the long form of each acronym in the question, and the acronym for each long form."""
    terms = terms_of(question)
    words = re.findall(r"[A-Za-z&]+", question)
    shorts = [word.upper() for word in words if word.isupper() or not _is_common(word, tokens)]
    defined = Acronym.objects.filter(
        Q(short__in=shorts) | Q(terms__contained_by=terms), chunk__extraction__in=corpus.extractions
    )
    forms: dict[str, str] = {}
    for short, long, _ in (
        defined.values_list("short", "long").annotate(uses=Count("pk")).order_by("-uses", "long")[:50]
    ):
        is_spelled_out = f" {' '.join(terms_of(long))} " in f" {' '.join(terms)} "
        if is_spelled_out != (short in shorts):
            forms.setdefault(short, short if is_spelled_out else long)
    return list(forms.values())[:MAX_ACRONYMS]


def _is_common(word: str, tokens: TokenCounter) -> bool:
    return tokens.count(word.lower()) == 1


def _single_edits(word: str) -> set[str]:
    """Return the strings at a Damerau-Levenshtein distance of 1. The first letter is rarely wrong, so it stays."""
    edits = set()
    for head, tail in ((word[:index], word[index:]) for index in range(1, len(word) + 1)):
        edits |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edits |= {head + letter + rest for letter in string.ascii_lowercase for rest in (tail, tail[1:])}
    return edits - {word}
