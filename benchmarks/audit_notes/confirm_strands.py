"""What Strands' SummarizingConversationManager does with each answer, with its default kept tail."""

from loopback import ANSWERS, Chat
from strands import Agent, tool
from strands.agent.conversation_manager import SummarizingConversationManager
from strands.hooks import AfterModelCallEvent
from strands.models.openai import OpenAIModel


@tool
def bash(command: str) -> str:
    """Runs a command."""
    return ""


def reject(event):
    if event.stop_response and event.stop_response.stop_reason == "content_filtered":
        raise ValueError("no usable summary")


def own_agent(model):
    agent = Agent(model, callback_handler=None)
    agent.hooks.add_callback(AfterModelCallEvent, reject)
    return agent


def trial(case, answer, summariser=lambda model: None):
    mock, history = Chat(answer), []
    for reply in ["The receipt is r4242.", *["Done."] * 20]:
        history += [{"role": "user", "content": [{"text": "Go on."}]}]
        history += [{"role": "assistant", "content": [{"text": reply}]}]
    model = OpenAIModel(client_args={"base_url": mock.url, "api_key": "dummy"}, model_id="mock")
    manager = SummarizingConversationManager(summarization_agent=summariser(model))
    agent = Agent(model, messages=history, tools=[bash], conversation_manager=manager, callback_handler=None)
    manager.reduce_context(agent)
    agent("And now?")
    mock.report(case, "r4242")


for answer in ANSWERS:
    trial(answer, answer)
for answer in ("sound", "cut-off", "refused"):
    trial(f"{answer}, own agent", answer, own_agent)
