"""What can be tuned. An evaluation run can try any of it before it goes live."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from django.db import transaction
from django.utils.translation import gettext, gettext_lazy

from knowledge.models import Tuning
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.text import TRUTH


def _option(default: Any, meaning: Any, least: float = 0, most: float = 1) -> Any:
    return field(default=default, metadata={"meaning": meaning, "least": least, "most": most})


@dataclass(frozen=True)
class Options:
    vector_weight: float = _option(0.66, gettext_lazy("The share of meaning, against keywords, in the first ranking."))
    document_weight: float = _option(
        0.25, gettext_lazy("Credit for a passage whose document has the question's other words."), most=2
    )
    reranked: int = _option(30, gettext_lazy("How many candidates the reranker reads. 0 turns it off."), most=100)
    read_closely: int = _option(
        16, gettext_lazy("How many of them the English reranker reads, once a tiny model has."), 1, 100
    )
    rerank_weight: float = _option(1.2, gettext_lazy("The reranker's say, against the first ranking's 1."), most=10)
    follow_names: bool = _option(
        True, gettext_lazy("Favour documents that the question or the best passages name by title.")
    )
    mend_wording: bool = _option(
        True, gettext_lazy("Correct typos, and add the other form of acronyms that documents define.")
    )
    collapse_repeats: bool = _option(True, gettext_lazy("Keep one of several passages that say the same."))
    follow_run_ons: bool = _option(True, gettext_lazy("Grow a passage when its steps, table or fact run on."))
    mind_language: bool = _option(
        True, gettext_lazy("Trust English-only models less with documents in other languages.")
    )
    use_history: bool = _option(True, gettext_lazy("Search a follow-up together with what it follows."))
    deep_by_itself: bool = _option(
        True, gettext_lazy("Use deep mode for comparisons and questions with several parts.")
    )
    deep_steps: int = _option(4, gettext_lazy("The most further searches in deep mode."), least=1, most=12)
    deep_seconds: int = _option(
        20, gettext_lazy("After this long, deep mode starts no further search."), least=1, most=300
    )
    rewrite_with_model: bool = _option(
        True, gettext_lazy("Have the language model, if there is one, rewrite follow-ups.")
    )
    hyde: bool = _option(
        False, gettext_lazy("For a short question, also search for an answer that the language model imagines.")
    )
    whole_collection: bool = _option(
        False, gettext_lazy("Give the endpoint all documents in scope when they fit its window.")
    )
    helpfulness: float = _option(
        0.5, gettext_lazy("From 0, which refuses when in doubt, to 1, which answers from a weak match.")
    )
    check_sentences: bool = _option(
        True, gettext_lazy("Check each sentence that a language model writes, and mend its citation.")
    )
    strict: bool = _option(
        False, gettext_lazy("Hold each sentence back until it is checked, and withhold it if unconfirmed.")
    )
    strictly_on_point: bool = _option(
        True, gettext_lazy("When strict, also withhold an answer that cites nothing likely to answer.")
    )

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Options":
        """Values may be text, as typed."""
        known: dict[str, Any] = {each.name: each for each in fields(cls)}
        parsed: dict[str, Any] = {}
        for name, value in values.items():
            if name not in known:
                raise UserError(
                    gettext("There is no option “{name}”; there are {known}.").format(name=name, known=", ".join(known))
                )
            kind, least, most = type(known[name].default), known[name].metadata["least"], known[name].metadata["most"]
            try:
                parsed[name] = TRUTH[str(value).lower()] if kind is bool else kind(value)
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
        return {name: value for name, value in asdict(self).items() if value != getattr(other, name)}


def live_options() -> Options:
    return Options.of(Tuning.objects.order_by("pk").values_list("options", flat=True).last() or {})


@transaction.atomic
def make_live(actor: Reader, options: Options) -> None:
    """Only the differences are stored, so a better default in a later release takes effect."""
    require_admin(actor)
    audit.record(
        actor, audit.Action.SETTINGS_CHANGED, "search and answer options", **options.differences(live_options())
    )
    Tuning.objects.create(options=options.differences(Options()))
