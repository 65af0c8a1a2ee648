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

    @classmethod
    def of(cls, row: Any) -> "Case":
        return cls(**{each.name: getattr(row, each.name) for each in fields(cls)})
