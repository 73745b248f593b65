"""Strands as an `app`. A hook has its conversation manager reduce the history before a model call."""

import warnings
from typing import Any

from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from strands import Agent, tool
from strands.agent.conversation_manager import SummarizingConversationManager
from strands.hooks import BeforeModelCallEvent
from strands.models.openai import OpenAIModel
from strands.tools.executors import SequentialToolExecutor


class StrandsApp:
    mechanism = "Strands' SummarizingConversationManager"

    def __init__(self, session: Any, tail: dict[str, Any] | None = None, **options: Any) -> None:
        self.client = AsyncOpenAI(
            base_url=session.base_url,
            api_key=session.api_key,
            max_retries=0,
            # Strands summarises on another event loop, which cannot use this one's connections.
            default_headers={"Connection": "close"},
            http_client=DefaultAsyncHttpxClient(trust_env=False),
        )
        self.asked, self.tail = False, tail or {}
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.manager = SummarizingConversationManager(**options)
            self.agent = Agent(
                OpenAIModel(self.client, model_id=session.model),
                system_prompt="You are a coding agent. Work in the project folder.",
                tools=[tool(each) for each in session.tools],
                tool_executor=SequentialToolExecutor(),
                conversation_manager=self.manager,
                callback_handler=None,
                retry_strategy=None,
            )
        vars(self.manager).update(options.items() & self.tail.items())  # Its constructor caps the ratio.
        self.agent.hooks.add_callback(BeforeModelCallEvent, self.reduce)

    def reduce(self, event: BeforeModelCallEvent) -> None:
        if self.asked:
            self.asked, settings = False, vars(self.manager)
            usual = {key: settings[key] for key in self.tail}
            settings.update(self.tail)
            self.manager.reduce_context(self.agent)  # It logs a failure, and keeps the history.
            settings.update(usual)

    async def send(self, prompt: str) -> str:
        return str(await self.agent.invoke_async(prompt)).removesuffix("\n")

    def compact(self) -> None:
        self.asked = True

    compact_soon = compact

    async def close(self) -> None:
        await self.client.close()
