"""`langchain:MODEL`: LangChain's agent, with its `SummarizationMiddleware`."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from pytest_compaction.agents.app.framework import Framework

_SIZE = (
    tuple[Literal["messages", "tokens"], PositiveInt]
    | tuple[Literal["fraction"], Annotated[float, Field(gt=0, le=1)]]
)

ADAPTER = Framework(
    extra="langchain",
    packages=("langchain", "langchain-core", "langchain-openai"),
    app=f"{__name__}.app.LangChainApp",
    types={
        "trigger": _SIZE | None,
        "keep": _SIZE,
        "trim_tokens_to_summarize": PositiveInt | None,
        "summary_prompt": str,
    },
    shortest={"keep": ("messages", 1)},
    automatic={"usage": {"trigger": ("tokens", 5_000_000)}},
)
