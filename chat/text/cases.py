from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Case:
    question: str
    history: list[dict[str, str]] = field(default_factory=list)
    is_answerable: bool = True
    answers: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    is_model_labelled: bool = False
    omitted: frozenset[str] = field(default=frozenset(), compare=False)  # Fields that an imported file lacks.

    @classmethod
    def of(cls, row: Any) -> "Case":
        return cls(**{name: getattr(row, name) for name in _STORED})

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED}


_STORED = [each.name for each in fields(Case) if each.name != "omitted"]
