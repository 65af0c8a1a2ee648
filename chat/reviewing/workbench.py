"""One answer laid out for judging, and the form that takes the verdict."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from django import forms
from django.core import signing
from django.db.models.functions import Substr
from django.utils.translation import gettext_lazy

from chat.actions.verdicts import Judgement
from chat.drafts import Check
from chat.markdown import as_plain_text
from chat.models import Answer, Citation, Evidence, Verdict
from chat.writers.markers import locate
from knowledge.access import citable_documents
from knowledge.models import Chunk, Extraction
from ragsite.accounts.identity import Reader
from ragsite.text import clean
from ragsite.translation import gettext

LONGEST_CORRECTION = 4000

Place = tuple[int, int, int]  # A chunk, and a span of its extraction.


@dataclass(frozen=True)
class Offer:
    """A passage that can be ticked as holding the right answer."""

    chunk: Chunk
    start: int
    text: str
    token: str  # Signed, or a reviewer could name any span of a version that no longer serves.
    label: str = ""


@dataclass(frozen=True)
class Sentence:
    text: str
    check: Check | None
    citations: list[dict[str, Any]]


def offers(reader: Reader, places: Iterable[Place], label: str = "") -> list[Offer]:
    chunks = Chunk.objects.filter(extraction__version__document__in=citable_documents(reader))
    chunks = chunks.select_related("extraction__version").defer("terms", *Extraction.bulky_fields("extraction"))
    return [
        Offer(chunk, start, chunk.piece, _signer().sign_object([pk, start, end]), label)
        for pk, start, end in places
        for chunk in chunks.filter(pk=pk).annotate(piece=Substr("extraction__text", start + 1, end - start))
    ]


def unused_passages(reader: Reader, answer: Answer) -> list[Offer]:
    cited = {citation.source_id for citation in answer.citations.all() if not citation.is_closest}
    given = [
        (source.chunk_id, *((source.start, source.end) if source.end else (source.chunk.start, source.chunk.end)))
        for source in answer.sources.all()
        if source.pk not in cited
    ]
    return offers(reader, given, gettext("Given to the writer")) + offers(
        reader, answer.runners_up, gettext("Ranked too low")
    )


class VerdictForm(forms.Form):
    result = forms.ChoiceField(
        choices=Verdict.Result.choices,
        widget=forms.RadioSelect,
        error_messages={"required": gettext("Say whether the answer is right.")},
        label=gettext_lazy("Result"),
    )
    cause = forms.ChoiceField(
        choices=[("", gettext_lazy("None")), *Verdict.Cause.choices], required=False, label=gettext_lazy("Cause")
    )
    correction = forms.CharField(
        required=False,
        max_length=LONGEST_CORRECTION,
        widget=forms.Textarea({"rows": 3}),
        label=gettext_lazy("Correction"),
    )

    def __init__(self, reader: Reader, answer: Answer, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.reader, self.answer = reader, answer
        self.citations = [citation for citation in answer.citations.all() if not citation.is_closest]
        self.ticked: list[str] = data.getlist("evidence") if data else []
        for citation in self.citations:
            self.fields[f"citation_{citation.pk}"] = forms.ChoiceField(
                choices=Verdict.Support.choices, widget=forms.RadioSelect, required=False
            )

    def sentences(self) -> list[Sentence]:
        """What lies between the checked ones, such as a lead-in or a whole unchecked answer, is shown too."""
        text, checks = self.answer.text, {(each["start"], each["end"]): Check(**each) for each in self.answer.checks}
        claims = checks or {(citation.claim_start, citation.claim_end) for citation in self.citations}
        edges = sorted({0, len(text), *(edge for span in claims for edge in span)})
        sentences = []
        for start, end in pairwise(edges):
            cited = [self._cited(citation) for citation in self.citations if start < citation.claim_end <= end]
            words = as_plain_text(text[start:end]).strip(" \n|")
            if cited or any(map(str.isalpha, words)):
                sentences.append(Sentence(words, checks.get((start, end)), cited))
        return sentences

    def ticked_offers(self) -> list[Offer]:
        with suppress(signing.BadSignature):
            return offers(self.reader, [_signer().unsign_object(token) for token in self.ticked])
        return []

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        if data.get("result") in (Verdict.Result.PARTLY, Verdict.Result.WRONG) and not data.get("cause"):
            self.add_error("cause", gettext("Say what caused the fault."))
        if len(self.ticked_offers()) < len(self.ticked):
            self.add_error(None, gettext("A passage that you ticked is no longer there; tick another."))
        return data

    def judgement(self) -> Judgement:
        data, correction = self.cleaned_data, clean(self.cleaned_data["correction"])
        cited = offers(self.reader, map(_place, self.citations))
        # An answer that stands as it is rests on all that it cites.
        stands = data["result"] == Verdict.Result.RIGHT and not correction
        evidence: dict[Place, Evidence] = {}
        for offer in [*(cited if stands else []), *self.ticked_offers()]:
            is_whole = not correction or any(offer.text == each.text for each in cited)
            left, right = (0, len(offer.text)) if is_whole else locate(offer.text, "", correction)
            start, end, quote = offer.start + left, offer.start + right, offer.text[left:right]
            evidence[offer.chunk.pk, start, end] = Evidence(chunk=offer.chunk, start=start, end=end, quote=quote)
        supports = {each.pk: data[f"citation_{each.pk}"] for each in self.citations if data[f"citation_{each.pk}"]}
        return Judgement(data["result"], supports, data["cause"], correction, list(evidence.values()))

    def _cited(self, citation: Citation) -> dict[str, Any]:
        offer = next(iter(offers(self.reader, [_place(citation)])), None)
        return {"citation": citation, "field": self[f"citation_{citation.pk}"], "offer": offer}


def _signer() -> signing.Signer:
    return signing.Signer(salt=__name__)


def _place(citation: Citation) -> Place:
    return citation.source.chunk_id, citation.start, citation.end
