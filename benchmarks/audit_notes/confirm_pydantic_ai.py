"""What SummarizingCompaction does with each answer, with a threshold as trigger and its default kept tail."""

from loopback import ANSWERS, Chat
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.capabilities import CompactionThreshold, Hooks
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai_harness.compaction import SummarizingCompaction


def bash(command: str) -> str:
    return ""


async def reject(context, *, request_context, response):
    if response.finish_reason == "content_filter":
        raise ModelRetry("Write the summary.")
    return response


def trial(case, answer, **options):
    mock, history = Chat(answer), []
    for reply in ["The receipt is r4242.", *["Done. " * 100] * 20]:
        history += [ModelRequest.user_text_prompt("Go on."), ModelResponse([TextPart(reply)])]
    model = OpenAIChatModel("mock", provider=OpenAIProvider(base_url=mock.url, api_key="dummy"))
    capabilities = [CompactionThreshold(tokens=2500), SummarizingCompaction(**options)]
    Agent(model, tools=[bash], capabilities=capabilities).run_sync("And now?", message_history=history)
    mock.report(case, "r4242")


for answer in ANSWERS:
    trial(answer, answer)
trial("refused, with a hook", "refused", summarization_capabilities=[Hooks(after_model_request=reject)])
