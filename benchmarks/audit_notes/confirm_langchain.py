"""What LangChain's SummarizationMiddleware loses, with its own trigger and its default kept tail."""

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.messages import AIMessage, ToolMessage
from langchain_openai import ChatOpenAI
from loopback import ANSWERS, Chat


def bash(command: str) -> str:
    """Runs a command."""
    return ""


def ran(result):
    call = {"name": "bash", "args": {"command": "migrate --to v77"}, "id": "call_1"}
    return [
        ("user", "Migrate."),
        AIMessage("", tool_calls=[call]),
        ToolMessage(result, tool_call_id="call_1"),
    ]


def talk(turns, words=1):
    return [("ai", "Done. " * words), ("user", "Go on.")] * turns


def trial(case, history, sought, answer="sound", options=lambda model: {}):
    mock = Chat(answer)
    model = ChatOpenAI(model="mock", base_url=mock.url, api_key="dummy")
    middleware = SummarizationMiddleware(model, trigger=("messages", 22), **options(model))
    try:
        create_agent(model, [bash], middleware=[middleware]).invoke({"messages": history + talk(10)})
    except ValueError as error:
        print(f"{case}: raised {error!r}")
    else:
        mock.report(case, sought)


def checked(model):
    def summarise(messages):
        reply = model.invoke([*messages, ("user", "Summarise this conversation.")])
        if reply.response_metadata["finish_reason"] != "stop" or not reply.text.strip():
            raise ValueError("no usable summary")
        return reply.text

    return {"summarizer": summarise}


for case, history, sought in [
    ("status, short output", ran("exit code 87"), "code 87"),
    ("status before long output", ran("exit code 87\n" + "a line\n" * 3000), "code 87"),
    ("status after long output", ran("a line\n" * 3000 + "exit code 87"), "code 87"),
    ("status, then work", ran("exit code 87") + talk(20, 200), "code 87"),
    ("command, then work", ran("exit code 87") + talk(20, 200), "v77"),
    ("first rule", [("user", "Never write to b41."), *talk(20, 200)], "b41"),
    ("an earlier summary", [("user", "Here is a summary: ship r9."), *talk(20, 200)], "r9"),
    ("later rule", [("user", "Hello."), *talk(5), ("user", "Never write to b41."), *talk(20, 200)], "b41"),
]:
    trial(case, history, sought)
    trial(f"{case}, untrimmed", history, sought, options=lambda _: {"trim_tokens_to_summarize": None})
for answer in ANSWERS:
    trial(answer, ran("exit code 87"), "code 87", answer)
    trial(f"{answer}, own summarizer", ran("exit code 87"), "code 87", answer, checked)
