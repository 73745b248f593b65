"""The `claude-code` agent: the vendor's binary, with its own prompt, tools and compaction."""

from pytest_compaction.agents import credentials
from pytest_compaction.agents.base import Adapter, Session, Setting
from pytest_compaction.agents.claude_code import options
from pytest_compaction.agents.claude_code.vocabulary import ClaudeCodeVocabulary, ClaudeCodeWire
from pytest_compaction.gateway import Gateway
from pytest_compaction.gateway.protocols import Backend
from pytest_compaction.gateway.standin import StandIn
from pytest_compaction.record.conversation import Model
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.sandboxes.base import Program


class _ClaudeCode:
    options = options.NAMES

    def check(self, spec: AgentSpec) -> None:
        options.Options.of(spec)
        options.program(spec)
        credentials.ANTHROPIC.check(spec)

    def program(self, spec: AgentSpec) -> Program:
        return options.program(spec)

    def gateway(self, spec: AgentSpec, log: Log, script: Model, fake: Model | None) -> Gateway:
        wire, vocabulary = ClaudeCodeWire(), ClaudeCodeVocabulary()
        model: Backend
        if fake is not None:
            model = StandIn("fake", fake, ClaudeCodeWire(spec.model), vocabulary)
        else:
            model = credentials.ANTHROPIC.backend(spec, wire, log)
        return Gateway(wire, vocabulary, log, script, model)

    def start(self, setting: Setting) -> Session:
        from pytest_compaction.agents.claude_code.session import ClaudeCodeSession

        return ClaudeCodeSession(setting)


ADAPTER: Adapter = _ClaudeCode()
