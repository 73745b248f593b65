"""The `anthropic` agent: a plain tool loop on the Messages API. The SDK loads with the first session."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_compaction.agents import anthropic_options, credentials
from pytest_compaction.agents.anthropic_vocabulary import AnthropicVocabulary
from pytest_compaction.agents.base import Adapter, Session, Setting
from pytest_compaction.gateway import Gateway
from pytest_compaction.gateway.messages import Messages
from pytest_compaction.gateway.protocols import Backend
from pytest_compaction.gateway.standin import StandIn
from pytest_compaction.record.conversation import Model
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec


class _Anthropic:
    options = anthropic_options.NAMES

    def check(self, spec: AgentSpec) -> None:
        anthropic_options.Options.of(spec)
        credentials.ANTHROPIC.check(spec)

    def program(self, spec: AgentSpec) -> None:
        return None

    def gateway(self, spec: AgentSpec, log: Log, script: Model, fake: Model | None) -> Gateway:
        wire, vocabulary = Messages(), AnthropicVocabulary()
        model: Backend
        if fake is not None:
            model = StandIn("fake", fake, wire, vocabulary)
        else:
            model = credentials.ANTHROPIC.backend(spec, wire, log)
        return Gateway(wire, vocabulary, log, script, model)

    def start(self, setting: Setting) -> Session:
        with _collector_paused():
            from pytest_compaction.agents.anthropic_session import AnthropicSession

        return AnthropicSession(setting)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The SDK makes thousands of classes as it loads, which the collector would scan again and again."""
    if "anthropic" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This moves them to the oldest generation in one step, rather than by two more scans.
            gc.freeze()
            gc.unfreeze()
        gc.enable()


ADAPTER: Adapter = _Anthropic()
