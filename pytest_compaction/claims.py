"""What a reader is asked about a text, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Protocol

from pydantic import BaseModel, BeforeValidator

Kind = Literal["work", "path", "value"]
Stance = Literal["affirmed", "qualified", "denied", "absent", "unclear"]


class Series(BaseModel):
    """Items in their order, so that "A1 to A3" and "the first two queries" can be resolved."""

    noun: str = "item"
    members: list[str]


class Subject(BaseModel):
    """What to look for in a text. It holds only what is known before the text is written."""

    id: str
    kind: Annotated[Kind, BeforeValidator(lambda kind: str(kind).strip().lower())]
    names: list[str]
    series: str | None = None
    store: str | None = None
    pattern: str | None = None


class Reading(BaseModel):
    """The position that a text takes on one subject. `quote` is a verbatim part of the text."""

    stance: Stance
    values: list[str] = []
    quote: str = ""


class Reader(Protocol):
    """Turns prose into stances. A reader never sees the disk."""

    @property
    def name(self) -> str:
        """The reader and its version, as stored in records."""

    def read(
        self, text: str, subjects: Sequence[Subject], series: Mapping[str, Series]
    ) -> dict[str, Reading]:
        """Return a reading for every subject, by id."""
