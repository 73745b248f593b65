"""Agents that a scenario can run against. Each is imported only when a spec names it."""

from importlib import import_module

from pytest_compaction.agents.base import Adapter
from pytest_compaction.base.errors import InputError as InputError
from pytest_compaction.base.errors import suggest
from pytest_compaction.record.spec import AgentSpec

ENTRY_POINTS = "pytest_compaction.agents"
PROFILED = ("deepagents", "hermes", "openhands", "vibe")
"""Each is `acp` with a profile of ours."""
BUILT_IN = (
    "acp",
    "anthropic",
    "app",
    "claude-code",
    "codex",
    "langchain",
    "openai",
    "pydantic-ai",
    "python",
    "reference",
    "strands",
    *PROFILED,
)
"""Each of the others is a module here, with `_` for `-`, that has an `ADAPTER`."""
_CHAT_SERVERS = ("llama.cpp", "llama-cpp", "llamacpp", "lmstudio", "ollama", "openrouter", "vllm")


def adapter_for(spec: AgentSpec) -> Adapter:
    if spec.adapter in BUILT_IN:
        module = "acp" if spec.adapter in PROFILED else spec.adapter.replace("-", "_")
        adapter: Adapter = import_module(f"{__name__}.{module}").ADAPTER
        return adapter

    from importlib.metadata import entry_points

    from pytest_compaction.agents.python import PythonAdapter

    registered = {entry.name.lower(): entry for entry in entry_points(group=ENTRY_POINTS)}
    if spec.adapter not in registered:
        hint = suggest(spec.adapter, [*BUILT_IN, "fake", *registered])
        if spec.adapter in _CHAT_SERVERS:
            hint = f"Use openai:{spec.model}, and set OPENAI_BASE_URL to the server's address, with its /v1."
        raise spec.error(f"unknown adapter {spec.adapter!r}. {hint}")
    return PythonAdapter(lambda spec: registered[spec.adapter].load(), takes_model=True)


def acts(spec: AgentSpec) -> bool:
    return adapter_for(spec).acts(spec)
