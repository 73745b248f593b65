"""`strands:MODEL`: a Strands agent, with its `SummarizingConversationManager`."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from pytest_compaction.agents.app.framework import Framework

ADAPTER = Framework(
    extra="strands",
    packages=("strands-agents",),
    app=f"{__name__}.app.StrandsApp",
    types={
        "summary_ratio": Annotated[float, Field(ge=0.1, le=0.8)],
        "preserve_recent_messages": NonNegativeInt,
        "pin_first": NonNegativeInt | None,
        "proactive_compression": bool | None,
        "summarization_system_prompt": str | None,
    },
    shortest={"summary_ratio": 1.0, "preserve_recent_messages": 0},
    automatic={"usage": {"proactive_compression": True}, "overflow": {}},
)
