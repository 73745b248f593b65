"""LangChain as an `app`. A second middleware, which always triggers, runs when a compaction is asked for."""

from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, before_model
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langsmith import tracing_context
from openai import DefaultHttpxClient


class LangChainApp:
    mechanism = "LangChain's SummarizationMiddleware"

    def __init__(self, session: Any, tail: dict[str, Any] | None = None, **options: Any) -> None:
        self.http, self.asked = DefaultHttpxClient(trust_env=False), False
        model = ChatOpenAI(
            model=session.model,
            base_url=session.base_url,
            api_key=session.api_key,
            use_responses_api=False,
            max_retries=0,
            http_client=self.http,
            openai_proxy=None,
        )
        own = SummarizationMiddleware[Any, Any](model, **options)
        changed: Any = options | (tail or {}) | {"trigger": ("messages", 1)}
        forced = SummarizationMiddleware[Any, Any](model, **changed)

        @before_model
        def summarise(state: Any, runtime: Any) -> dict[str, Any] | None:
            middleware, self.asked = forced if self.asked else own, False
            return middleware.before_model(state, runtime)

        self.agent = create_agent(
            model,
            session.tools,
            system_prompt="You are a coding agent. Work in the project folder.",
            middleware=[summarise],
            checkpointer=InMemorySaver(),
        )

    def send(self, prompt: str) -> str:
        turn: Any = {"messages": [{"role": "user", "content": prompt}]}
        config: Any = {"configurable": {"thread_id": "1"}, "max_concurrency": 1}
        with tracing_context(enabled=False):
            return str(self.agent.invoke(turn, config, durability="exit")["messages"][-1].text)

    def compact(self) -> None:
        self.asked = True

    compact_soon = compact

    def close(self) -> None:
        self.http.close()
