"""Read and check the `anthropic` agent's options."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path

from pytest_compaction.base.errors import InputError, suggest
from pytest_compaction.record.spec import AgentSpec

NAMES = frozenset({"compaction", "prompt", "max_tokens", "retries"})
_MAX_PROMPT_BYTES = 100_000


@dataclass(frozen=True)
class Options:
    by_api: bool
    prompt: str | None
    """The user's own summary prompt."""
    prompt_name: str
    max_tokens: int
    retries: int

    @classmethod
    def of(cls, spec: AgentSpec) -> "Options":
        compaction = spec.options.get("compaction", "prompt").lower()
        if compaction not in ("prompt", "api"):
            hint = suggest(compaction, ("prompt", "api"))
            raise InputError(f"agent {spec.text!r}: unknown compaction {compaction!r}. {hint}")
        file = spec.options.get("prompt", "")
        return cls(
            by_api=compaction == "api",
            prompt=_read_prompt(spec, file) if file else None,
            prompt_name=Path(file).name,
            max_tokens=_number(spec, "max_tokens", 8192, 1, 1_000_000),
            retries=_number(spec, "retries", 4, 0, 20),
        )


def _number(spec: AgentSpec, name: str, default: int, least: int, most: int) -> int:
    text = spec.options.get(name, str(default))
    if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
        raise InputError(f"agent {spec.text!r}: {name} must be a whole number from {least} to {most}")
    return int(text)


def _read_prompt(spec: AgentSpec, file: str) -> str:
    place = f"agent {spec.text!r}: the prompt file {file}"
    path = Path(os.path.expanduser(file))
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{place} is not a regular file")
        with path.open("rb") as stream:
            data = stream.read(_MAX_PROMPT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{place} cannot be read: {error.strerror}") from None
    if len(data) > _MAX_PROMPT_BYTES:
        raise InputError(f"{place} is larger than {_MAX_PROMPT_BYTES} bytes")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{place} is not UTF-8 text (at byte {error.start})") from None
    if not text.strip():
        raise InputError(f"{place} is empty")
    return text.replace("\r\n", "\n").strip()
