"""Pydantic AI as an `app`. A hook requests the compaction, as a `/compact` command would."""

from typing import Any

from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from pydantic_ai import Agent, Tool, UsageLimits
from pydantic_ai.capabilities import CompactionThreshold, Hooks
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai_harness.compaction import SummarizingCompaction


class PydanticApp:
    mechanism = "Pydantic AI's SummarizingCompaction"

    def __init__(
        self, session: Any, tail: dict[str, Any] | None = None, threshold: int | None = None, **options: Any
    ) -> None:
        self.client = AsyncOpenAI(
            base_url=session.base_url,
            api_key=session.api_key,
            max_retries=0,
            http_client=DefaultAsyncHttpxClient(trust_env=False),
        )
        self.asked, self.history = False, list[Any]()
        compactor = SummarizingCompaction[Any](**options)
        usual = {key: getattr(compactor, key) for key in tail or {}}

        async def request(context: Any, request_context: Any) -> Any:
            vars(compactor).update(tail if self.asked and tail else usual)
            if self.asked:
                self.asked = False
                context.request_compaction()
            return request_context

        triggers = [CompactionThreshold(tokens=threshold)] if threshold else []
        self.agent = Agent(
            OpenAIChatModel(session.model, provider=OpenAIProvider(openai_client=self.client)),
            instructions="You are a coding agent. Work in the project folder.",
            tools=[Tool(tool, sequential=True) for tool in session.tools],
            capabilities=[Hooks(before_model_request=request), *triggers, compactor],
        )
        self.agent.instrument = False

    async def send(self, prompt: str) -> str:
        limits = UsageLimits(request_limit=None)
        result = await self.agent.run(prompt, message_history=self.history, usage_limits=limits)
        self.history = result.all_messages()
        return result.output

    def compact(self) -> None:
        self.asked = True

    compact_soon = compact

    async def close(self) -> None:
        await self.client.close()
