"""The options of search and answering. docs/search.md describes each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from django.db import transaction
from django.utils.translation import gettext

from knowledge.models import SavedOptions
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.text import BOOLEAN_WORDS

MODEL_USES = ("auto", "choose", "write")
ADMIN_OPTIONS = (
    "helpfulness",
    "model_use",
    "check_sentences",
    "strict",
    "vector_weight",
    "reranked",
    "hyde",
    "whole_collection",
)
MAX_RERANKED = 100


@dataclass(frozen=True)
class Options:
    """A number lies between 0 and 1, unless its metadata gives another range."""

    helpfulness: float = 0.5  # 0 refuses when in doubt; 1 answers from a weak match.
    model_use: str = field(default="auto", metadata={"choices": MODEL_USES})  # By "auto", a small one only chooses.
    check_sentences: bool = True
    strict: bool = False  # Withhold unconfirmed sentences.
    vector_weight: float = 0.66  # Against BM25, in fusion.
    reranked: int = field(default=30, metadata={"range": (0, MAX_RERANKED)})  # Candidates. 0 turns reranking off.
    hyde: bool = False
    whole_collection: bool = False  # Long context: give the model every document in scope, if they fit.

    # Ablations, for evaluation alone.
    document_weight: float = field(default=0.25, metadata={"range": (0, 2)})
    rerank_weight: float = field(default=1.2, metadata={"range": (0, 10)})
    cascade_candidates: int = field(default=10, metadata={"range": (1, MAX_RERANKED)})  # Passed on by the first pass.
    use_history: bool = True
    query_rewriting: bool = True
    query_expansion: bool = True
    query_decomposition: bool = True
    language_weighting: bool = True
    lookups: bool = True
    title_mentions: bool = True
    deduplication: bool = True
    context_expansion: bool = True
    relevance_check: bool = True  # When strict, withhold an answer that cites nothing likely to answer.

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Options":
        """Return the options with these values, which may be text as typed. Raise `UserError` for a bad one."""
        known: dict[str, Any] = {each.name: each for each in fields(cls)}
        parsed: dict[str, Any] = {}
        for name, value in values.items():
            if name not in known:
                raise UserError(
                    gettext("There is no option “{name}”; there are {known}.").format(name=name, known=", ".join(known))
                )
            if choices := known[name].metadata.get("choices"):
                parsed[name] = _one_of(choices, name, value)
                continue
            kind, (least, most) = type(known[name].default), known[name].metadata.get("range", (0, 1))
            try:
                parsed[name] = BOOLEAN_WORDS[str(value).lower()] if kind is bool else kind(value)
            except (KeyError, ValueError):
                parsed[name] = math.nan
            if not least <= parsed[name] <= most:
                wanted = {
                    bool: gettext("on or off"),
                    int: gettext("a whole number from {least} to {most}"),
                    float: gettext("a number from {least} to {most}"),
                }[kind].format(least=least, most=most)
                raise UserError(
                    gettext("The option {name} must be {wanted}, not “{value}”.").format(
                        name=name, wanted=wanted, value=value
                    )
                )
        return cls(**parsed)

    def differences(self, other: "Options") -> dict[str, Any]:
        """Return those of these options' values that `other` does not share."""
        return {name: value for name, value in asdict(self).items() if value != getattr(other, name)}

    @property
    def ablations(self) -> list[str]:
        """The names of the evaluation-only options that differ from their defaults."""
        return [name for name in self.differences(Options()) if name not in ADMIN_OPTIONS]


def _one_of(choices: Sequence[str], name: str, value: Any) -> str:
    if (word := str(value).strip().lower()) not in choices:
        message = gettext("The option {name} must be one of {choices}, not “{value}”.")
        raise UserError(message.format(name=name, choices=", ".join(choices), value=value))
    return word


def live_options() -> Options:
    return Options.of(SavedOptions.objects.order_by("pk").values_list("options", flat=True).last() or {})


@transaction.atomic
def make_live(actor: Reader, options: Options) -> None:
    """Use these options from the next question on. Only differences are stored, so that better defaults take effect."""
    require_admin(actor)
    if options.ablations:
        message = gettext("These options are for evaluation alone, and cannot go live: {names}.")
        raise UserError(message.format(names=", ".join(options.ablations)))
    audit.record(
        actor, audit.Action.SETTINGS_CHANGED, "search and answer options", **options.differences(live_options())
    )
    SavedOptions.objects.create(options=options.differences(Options()))
