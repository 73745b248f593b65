"""The `openai` agent: the tool loop on chat completions, at OpenAI or at any server that speaks them."""

from pytest_compaction.agents import credentials
from pytest_compaction.agents.loop import options
from pytest_compaction.agents.loop.adapter import LoopAdapter
from pytest_compaction.agents.loop.caller import Caller
from pytest_compaction.agents.openai.api import ChatApi, ChatVocabulary
from pytest_compaction.base.imports import import_large
from pytest_compaction.gateway import Gateway, chat
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec


class _OpenAI(LoopAdapter):
    options = options.NAMES
    credentials = credentials.CHAT
    wire = chat.ChatCompletions(parts_apart=True)
    vocabulary = ChatVocabulary()

    def api(self, spec: AgentSpec, gateway: Gateway, log: Log) -> ChatApi:
        client = import_large(f"{__name__}.client")
        log.version("openai", client.VERSION)
        at_openai = gateway.source == "api" and not self.credentials.is_elsewhere(spec)
        return ChatApi(spec, Caller(gateway, client.transport, chat.assemble, self.credentials), at_openai)


ADAPTER = _OpenAI()
