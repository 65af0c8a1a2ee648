import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, ClassVar, Protocol

from django import forms
from django.utils.functional import Promise

from ragsite.errors import UserError


class Unreachable(UserError):
    """The source cannot be listed, so nothing can be said about what has left it."""


class Known(Protocol):
    """A file as the last sync found it."""

    fingerprint: str
    memo: Any


@dataclass(frozen=True)
class Found:
    """A file that is in the source now."""

    key: str  # Its identifier in the source.
    path: str  # Its document's path.
    fingerprint: str  # Changes when the content may have.
    fetch: Callable[[], IO[bytes]]  # Called only if it has, before the survey moves on. The caller closes the file.
    memo: dict[str, Any] = field(default_factory=dict)  # For the connector's own use next time.
    changed_at: datetime.datetime | None = None  # By the source's own record.


@dataclass(frozen=True)
class Problem:
    message: str
    unsure_of: Collection[str] = ()  # Known keys that may still be there, so their documents stay.
    stops_sync: bool = False  # The source may be showing something other than its files, so an admin must confirm.


class Connector(ABC):
    kind: ClassVar[str]
    label: ClassVar[Promise]
    description: ClassVar[Promise]
    # The first field says where the source is. Fields with a password widget are stored encrypted.
    Settings: ClassVar[type[forms.Form]]

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings

    @abstractmethod
    def survey(self, known: Mapping[str, Known]) -> Iterator[Found | Problem]:
        """Yield every file that is there now. A known file that is not mentioned counts as removed."""
