"""The adapter that watched agents share."""

from abc import abstractmethod

from pytest_compaction.agents import credentials
from pytest_compaction.agents.base import Adapter
from pytest_compaction.agents.watched.vocabulary import Mapper, WatchedVocabulary
from pytest_compaction.gateway import Gateway
from pytest_compaction.gateway.chat import ChatCompletions
from pytest_compaction.record.conversation import Model
from pytest_compaction.record.events import Trigger
from pytest_compaction.record.log import Log
from pytest_compaction.record.mitigation import Hook
from pytest_compaction.record.spec import AgentSpec


class WatchedAdapter(Adapter):
    """An agent that owns its history, and speaks chat completions."""

    credentials = credentials.CHAT
    hook_events = ()
    triggers: tuple[Trigger, ...] = ("command", "usage", "overflow")

    @abstractmethod
    def mapper(self, spec: AgentSpec) -> Mapper:
        """What its tools are called."""

    def gateway(self, spec: AgentSpec, log: Log, script: Model, fake: Model | None) -> Gateway:
        vocabulary = WatchedVocabulary(log, self.mapper(spec))
        return credentials.CHAT.gateway(spec, ChatCompletions(), vocabulary, log, script, fake)

    def cannot_use(self, mitigation: str | Hook | None) -> str | None:
        return "the agent runs no hooks" if mitigation else "the agent takes no instructions from outside"
