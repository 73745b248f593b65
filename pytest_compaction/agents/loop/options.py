"""The options of the tool loop."""

import os
from dataclasses import dataclass
from pathlib import Path

from pytest_compaction.base.errors import InputError
from pytest_compaction.base.files import read_text
from pytest_compaction.record.spec import AgentSpec

NAMES = frozenset({"prompt", "max_tokens", "retries"})
_MAX_PROMPT_BYTES = 100_000


@dataclass(frozen=True)
class LoopOptions:
    """Those that mean the same for every API."""

    prompt: str | None
    """The user's own summary prompt."""
    prompt_name: str
    max_tokens: int
    retries: int

    @classmethod
    def of(cls, spec: AgentSpec) -> "LoopOptions":
        file = spec.options.get("prompt", "")
        return cls(
            prompt=_read_prompt(spec, file) if file else None,
            prompt_name=Path(file).name,
            max_tokens=spec.number("max_tokens", 8192, 1, 1_000_000),
            retries=spec.number("retries", 4, 0, 20),
        )


def _read_prompt(spec: AgentSpec, file: str) -> str:
    try:
        text = read_text(Path(os.path.expanduser(file)), _MAX_PROMPT_BYTES)
    except InputError as error:
        raise spec.error(f"the prompt file {error}") from None
    if not text.strip():
        raise spec.error(f"the prompt file {file} is empty")
    return text.replace("\r\n", "\n").strip()
