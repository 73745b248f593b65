"""`pydantic-ai:MODEL`: Pydantic AI's agent, with the `SummarizingCompaction` of its harness package."""

from pydantic import NonNegativeInt, PositiveInt

from pytest_compaction.agents.app.framework import Framework

ADAPTER = Framework(
    extra="pydantic-ai",
    packages=("pydantic-ai-harness", "pydantic-ai-slim"),
    app=f"{__name__}.app.PydanticApp",
    types={
        "threshold": PositiveInt | None,
        "keep_messages": NonNegativeInt,
        "keep_tokens": NonNegativeInt | None,
        "keep_user_messages": bool,
        "keep_user_messages_max_chars": PositiveInt,
        "tool_return_max_chars": PositiveInt | None,
        "max_summary_tokens": PositiveInt | None,
        "incremental": bool,
        "receipts": bool,
        "retries": NonNegativeInt,
        "summary_prompt": str,
        "instructions": str,
    },
    shortest={"keep_messages": 1, "keep_tokens": None},
    automatic={"usage": {"threshold": 5_000_000}, "overflow": {}},
)
