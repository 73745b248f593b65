"""The `claude-code` agent: the vendor's binary, with its own prompt, tools and compaction."""

from pytest_compaction.agents import credentials
from pytest_compaction.agents.base import Adapter, Session, Setting
from pytest_compaction.agents.claude_code import options
from pytest_compaction.agents.claude_code.vocabulary import ClaudeCodeVocabulary, ClaudeCodeWire
from pytest_compaction.gateway import Gateway
from pytest_compaction.gateway.protocols import Backend as Backend
from pytest_compaction.gateway.standin import StandIn as StandIn
from pytest_compaction.record.conversation import Model
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.sandboxes.base import Program


class _ClaudeCode(Adapter):
    options = options.NAMES
    hook_events = None

    def check(self, spec: AgentSpec) -> None:
        options.ClaudeCodeOptions.of(spec)
        options.program(spec)
        credentials.ANTHROPIC.check(spec)

    def program(self, spec: AgentSpec) -> Program:
        return options.program(spec)

    def gateway(self, spec: AgentSpec, log: Log, script: Model, fake: Model | None) -> Gateway:
        return credentials.ANTHROPIC.gateway(
            spec, ClaudeCodeWire(), ClaudeCodeVocabulary(), log, script, fake
        )

    def start(self, setting: Setting) -> Session:
        from pytest_compaction.agents.claude_code.session import ClaudeCodeSession

        return ClaudeCodeSession(setting)


ADAPTER = _ClaudeCode()
