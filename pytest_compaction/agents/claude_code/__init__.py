"""The `claude-code` agent: the vendor's binary, with its own prompt, tools and compaction."""

from pytest_compaction.agents import anthropic_options
from pytest_compaction.agents.base import Adapter, Log, Session, Setting
from pytest_compaction.agents.claude_code import options
from pytest_compaction.agents.claude_code.vocabulary import ClaudeCodeVocabulary, ClaudeCodeWire
from pytest_compaction.conversation import Model
from pytest_compaction.gateway import Gateway
from pytest_compaction.gateway.parts import Backend
from pytest_compaction.gateway.standin import StandIn
from pytest_compaction.sandboxes.base import Program
from pytest_compaction.spec import AgentSpec


class _ClaudeCode:
    options = options.NAMES

    def check(self, spec: AgentSpec) -> None:
        options.Options.of(spec)
        options.program(spec)
        if spec.fake is None:
            anthropic_options.api_key(spec)
            anthropic_options.base_url(spec)

    def program(self, spec: AgentSpec) -> Program:
        return options.program(spec)

    def gateway(self, spec: AgentSpec, log: Log, script: Model, fake: Model | None) -> Gateway:
        wire, vocabulary = ClaudeCodeWire(), ClaudeCodeVocabulary()
        model: Backend
        if fake is not None:
            model = StandIn("fake", fake, ClaudeCodeWire(spec.model), vocabulary)
        else:
            from pytest_compaction.gateway.upstream import Upstream

            model = Upstream(wire, anthropic_options.base_url(spec), anthropic_options.api_key(spec))
        return Gateway(wire, vocabulary, log, script, model)

    def start(self, setting: Setting) -> Session:
        from pytest_compaction.agents.claude_code.session import ClaudeCodeSession

        return ClaudeCodeSession(setting)


ADAPTER: Adapter = _ClaudeCode()
