"""Makes the reader that a spec names."""

from contextlib import closing
from typing import Any

from pytest_compaction import agents, fakes
from pytest_compaction.base.errors import InputError
from pytest_compaction.record.claims import Reader
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec

_CHOICES = "Choose from: rules, anthropic:MODEL, openai:MODEL."


def make_reader(text: str = "rules") -> Reader:
    if text.strip().lower() == "rules":
        from pytest_compaction.reader.rules import RulesReader

        return RulesReader()
    if ":" in text:
        return _model_reader(AgentSpec.parse(text, "reader"))
    raise InputError(f"unknown reader {text!r}. {_CHOICES}")


def _model_reader(spec: AgentSpec) -> Reader:
    from pytest_compaction.agents.loop.adapter import LoopAdapter
    from pytest_compaction.reader.model import ModelReader

    adapter = agents.adapter_for(spec) if spec.adapter in agents.BUILT_IN else None
    if not isinstance(adapter, LoopAdapter):
        raise InputError(f"unknown reader {spec.text!r}. {_CHOICES}")
    if spec.fake is not None:
        raise spec.error("a fake cannot read. Use rules, or name a real model.")
    spec.allow_only({"max_tokens", "retries"})
    adapter.check(spec)

    def ask(instructions: str, text: str, schema: dict[str, Any]) -> str:
        log = Log()  # A reader's calls belong to no trial.
        with closing(adapter.gateway(spec, log, fakes.script(), None)) as gateway:
            reply = adapter.api(spec, gateway, log).structured(instructions, text, schema)
        return "" if reply.cut or reply.paused else reply.text

    return ModelReader(f"{spec.adapter}:{spec.model}", ask)
