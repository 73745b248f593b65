"""Agents that a scenario can run against. Each is imported only when a spec names it."""

from importlib import import_module

from pytest_compaction.agents.base import Adapter
from pytest_compaction.errors import InputError, suggest
from pytest_compaction.spec import AgentSpec

_BUILT_IN = {"anthropic": "anthropic", "claude-code": "claude_code", "codex": "codex", "python": "python"}


def adapter_for(spec: AgentSpec) -> Adapter:
    if spec.adapter not in _BUILT_IN:
        hint = suggest(spec.adapter, [*_BUILT_IN, "fake"])
        raise InputError(f"agent {spec.text!r}: unknown adapter {spec.adapter!r}. {hint}")
    adapter: Adapter = import_module(f"{__name__}.{_BUILT_IN[spec.adapter]}").ADAPTER
    return adapter
