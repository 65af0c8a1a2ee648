"""The verdict form, with the answer's sentences and the passages that a reviewer can tick as evidence."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from django import forms
from django.core import signing
from django.db.models import QuerySet
from django.db.models.functions import Substr
from django.utils.translation import gettext, gettext_lazy

from chat.actions.verdicts import VerdictInput
from chat.models import Answer, Citation, Evidence, Verdict
from chat.models.answers import QUOTING, VERIFIED
from chat.text.drafts import Check
from chat.text.markdown import as_plain_text
from chat.writers.markers import locate
from knowledge.access import quotable_extractions, readable_extractions
from knowledge.models import Chunk, Extraction
from ragsite.accounts.identity import Reader
from ragsite.text import clean

MAX_CORRECTION_CHARS = 4000

Place = tuple[int, int, int]  # A chunk, and a span of its extraction.


@dataclass(frozen=True)
class Offer:
    """A passage that can be ticked as holding the right answer."""

    chunk: Chunk
    start: int
    text: str
    token: str  # Signed, or a reviewer could name any span of a version that no longer serves.
    label: str = ""

    def lies_within(self, extraction_id: int, start: int, end: int) -> bool:
        return self.chunk.extraction_id == extraction_id and start <= self.start and self.start + len(self.text) <= end


@dataclass(frozen=True)
class Sentence:
    text: str
    check: Check | None
    citations: list[dict[str, Any]]


def offers(within: QuerySet[Extraction], places: Iterable[Place], label: str = "") -> list[Offer]:
    chunks = Chunk.objects.filter(extraction__in=within)
    chunks = chunks.select_related("extraction__version").defer("terms", *Extraction.bulky_fields("extraction"))
    return [
        Offer(chunk, start, chunk.piece, _token((pk, start, end)), label)
        for pk, start, end in places
        for chunk in chunks.filter(pk=pk).annotate(piece=Substr("extraction__text", start + 1, end - start))
    ]


def unused_passages(reader: Reader, answer: Answer) -> list[Offer]:
    """Return the retrieved but uncited passages. No answer quotes them, so their versions must be readable."""
    citations = [citation for citation in answer.citations.all() if not citation.is_closest]
    cited = {citation.source_id for citation in citations}
    given = [
        (source.chunk_id, *((source.start, source.end) if source.end else (source.chunk.start, source.chunk.end)))
        for source in answer.sources.all()
        if source.pk not in cited
    ]
    readable = readable_extractions(reader)
    runners_up = offers(readable, answer.runners_up, gettext("Ranked too low"))
    # A quote may reach beyond its own passage, and take in others.
    quoted = [(each.source.chunk.extraction_id, each.start, each.end) for each in citations]
    return [
        offer
        for offer in offers(readable, given, gettext("In context")) + runners_up
        if not any(offer.lies_within(*place) for place in quoted)
    ]


class VerdictForm(forms.Form):
    result = forms.ChoiceField(
        choices=Verdict.Result.choices,
        widget=forms.RadioSelect,
        error_messages={"required": gettext_lazy("Say whether the answer is right.")},
        label=gettext_lazy("Result"),
    )
    cause = forms.ChoiceField(
        choices=[("", gettext_lazy("None")), *Verdict.Cause.choices], required=False, label=gettext_lazy("Cause")
    )
    correction = forms.CharField(
        required=False,
        max_length=MAX_CORRECTION_CHARS,
        widget=forms.Textarea({"rows": 3}),
        label=gettext_lazy("Correction"),
    )
    uses_only_evidence = forms.BooleanField(
        required=False,
        label=gettext_lazy(
            "It repeats nothing but the answer’s sources and the ticked passages: show it to their readers"
        ),
    )
    retracts = forms.BooleanField(required=False, label=gettext_lazy("Take the correction back"))

    def __init__(self, reader: Reader, answer: Answer, standing: Verdict | None, data: Any = None) -> None:
        """Start from the standing correction, with its evidence ticked."""
        super().__init__(data, initial={"correction": standing.correction if standing else ""}, label_suffix="")
        self.answer, self.standing, self.quotable = answer, standing, quotable_extractions(reader)
        self.citations = [citation for citation in answer.citations.all() if not citation.is_closest]
        earlier = standing.evidence.values_list("chunk", "start", "end") if standing else ()
        self.carried_over = [_token(place) for place in earlier]
        self.ticked: list[str] = list(dict.fromkeys(data.getlist("evidence"))) if data else self.carried_over
        for citation in self.citations:
            self.fields[f"citation_{citation.pk}"] = forms.ChoiceField(
                choices=Verdict.Support.choices, widget=forms.RadioSelect, required=False
            )

    def sentences(self) -> list[Sentence]:
        """Split the answer into sentences with their citations. Unchecked text, such as a lead-in, is included.

        A quoted or verified answer is shown whole, so it gives its citations alone.
        """
        if self.answer.writer in (QUOTING, VERIFIED):
            return [Sentence("", None, [self._cited(citation) for citation in self.citations])]
        text, checks = self.answer.text, {(each["start"], each["end"]): Check(**each) for each in self.answer.checks}
        claims = checks or {(citation.claim_start, citation.claim_end) for citation in self.citations}
        edges = sorted({0, len(text), *(edge for span in claims for edge in span)})
        sentences = []
        for start, end in pairwise(edges):
            cited = [self._cited(citation) for citation in self.citations if start < citation.claim_end <= end]
            words = as_plain_text(text, start, end).strip(" \n|")
            if cited or any(map(str.isalpha, words)):
                sentences.append(Sentence(words, checks.get((start, end)), cited))
        return sentences

    def ticked_offers(self) -> list[Offer]:
        with suppress(signing.BadSignature):
            return offers(self.quotable, [_signer().unsign_object(token) for token in self.ticked])
        return []

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        if data.get("result") in (Verdict.Result.PARTLY, Verdict.Result.WRONG) and not data.get("cause"):
            self.add_error("cause", gettext("Say what caused the fault."))
        is_rewritten = self.standing and clean(data.get("correction", "")) not in ("", self.standing.correction)
        if data.get("retracts") and is_rewritten:
            self.add_error(None, gettext("Either change the correction or take it back."))
        if len(self.ticked_offers()) < len(self.ticked):
            self.add_error(None, gettext("A passage that you ticked is no longer there; tick another."))
        return data

    def verdict_input(self) -> VerdictInput:
        data, correction = self.cleaned_data, clean(self.cleaned_data["correction"])
        correction = "" if data["retracts"] else correction
        cited = offers(self.quotable, map(_place, self.citations))
        # An answer judged right, with no correction, has all its citations as evidence.
        stands = data["result"] == Verdict.Result.RIGHT and not correction
        evidence: dict[Place, Evidence] = {}
        for offer in [*(cited if stands else []), *self.ticked_offers()]:
            is_cited = any(offer.text == each.text for each in cited)
            is_whole = not correction or is_cited or offer.token in self.carried_over
            left, right = (0, len(offer.text)) if is_whole else locate(offer.text, "", correction)
            start, end, quote = offer.start + left, offer.start + right, offer.text[left:right]
            evidence[offer.chunk.pk, start, end] = Evidence(chunk=offer.chunk, start=start, end=end, quote=quote)
        supports = {each.pk: data[f"citation_{each.pk}"] for each in self.citations if data[f"citation_{each.pk}"]}
        choices = {name: data[name] for name in ("uses_only_evidence", "retracts")}
        return VerdictInput(data["result"], supports, data["cause"], correction, list(evidence.values()), **choices)

    def _cited(self, citation: Citation) -> dict[str, Any]:
        offer = next(iter(offers(self.quotable, [_place(citation)])), None)
        return {"citation": citation, "field": self[f"citation_{citation.pk}"], "offer": offer}


def _signer() -> signing.Signer:
    return signing.Signer(salt=__name__)


def _token(place: Place) -> str:
    return _signer().sign_object(list(place))


def _place(citation: Citation) -> Place:
    return citation.source.chunk_id, citation.start, citation.end
