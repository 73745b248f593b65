"""What a reader is asked about a text, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

from pydantic import BaseModel

from pytest_compaction.scenario.subjects import Series, Subject

Stance = Literal["affirmed", "qualified", "denied", "absent", "unclear"]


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
