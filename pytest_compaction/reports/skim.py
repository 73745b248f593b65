"""Reads of a record only what judging and reporting use, which is less than half of it."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator
from pydantic_core import to_json

from pytest_compaction.base.files import read_bytes
from pytest_compaction.record.events import Exchange
from pytest_compaction.record.trial import MAX_RECORD, Record, read_record
from pytest_compaction.scenario.model import Scenario

_STAGING = ("files", "backstage", "canaries")
"""The parts of a scenario that only the runner uses. Without them, most seeds give the same scenario."""


@lru_cache(maxsize=16)
def _parsed(text: bytes) -> Scenario:
    return Scenario.model_validate_json(text)


def _scenario(data: Any) -> Scenario:
    if not isinstance(data, dict):
        raise ValueError("expected a mapping")
    return _parsed(to_json({key: value for key, value in data.items() if key not in _STAGING}))


def _unread(empty: type) -> Any:
    return Field(default_factory=empty, validation_alias="(unread)")


class _Exchange(Exchange):
    request: dict[str, Any] = _unread(dict)
    response: str = _unread(str)


class _Record(Record):
    format: Literal[1]
    scenario: Annotated[Scenario, PlainValidator(_scenario)]
    exchanges: list[_Exchange] = Field(default_factory=list)  # type: ignore[assignment]
    transcripts: dict[str, str] = _unread(dict)


def skim_record(path: Path) -> Record:
    """The result lacks parts, so it must never be saved."""
    try:
        return _Record.model_validate_json(read_bytes(path, MAX_RECORD))
    except ValueError:
        return read_record(path)  # It knows other encodings, and says what is wrong.
