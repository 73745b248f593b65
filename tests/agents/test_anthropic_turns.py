"""The tool loop and its stop reasons, over HTTP. The mock refuses any history that is not valid."""

from typing import get_args

import pytest
from anthropic.types import StopReason
from anthropic.types.beta import BetaStopReason
from mock_api import error, raw_tool_use, reply, thinking, tool_use

from pytest_compaction.base.errors import HarnessError

CUT = [
    "max_tokens",
    "model_context_window_exceeded",
    "server_timeout",
    "refusal",
    "schema_enforcement_failed",
]


def test_runs_tools_until_the_model_ends_its_turn(api, start):
    api.queue(
        reply(
            thinking("Hmm."),
            "Writing.",
            tool_use("write_file", path="a", content="é\n"),
            tool_use("list_dir"),
        ),
        reply(tool_use("bash", command="cat a; kill -TERM $$")),
        reply("It was killed."),
    )
    agent = start()
    assert agent.ask("Go.") == "It was killed."
    assert [(call.op, call.turn) for call in agent.log.of("tool_call")] == [
        ("write", 1),
        ("list", 1),
        ("run", 2),
    ]
    messages = api.requests[-1].body["messages"]
    assert messages[1]["content"][0] == thinking("Hmm.")
    (result,) = messages[-1]["content"]
    assert (result["content"], result["is_error"]) == ("Exit code 143\né\n", True)
    assert agent.log.of("tool_result")[-1].shown == result["content"]
    assert "anthropic" in agent.log.versions


@pytest.mark.parametrize("stop", sorted({*get_args(BetaStopReason), *get_args(StopReason)}))
def test_every_stop_reason_of_the_sdk_leaves_a_valid_history(api, start, stop):
    api.queue(reply("First.", stop=stop))
    api.default = reply("Next.")
    agent = start()
    agent.ask("One.")
    assert bool(agent.log.of("cutoff")) == (stop in [*CUT, "tool_use"])
    assert agent.ask("Two.") == "Next."


def test_an_unknown_stop_reason_is_an_error(api, start):
    api.queue(reply(tool_use("bash", command="touch ran"), stop="sunspots"))
    agent = start()
    with pytest.raises(HarnessError, match="unknown stop reason 'sunspots'"):
        agent.ask("Go.")
    assert not agent.log.of("tool_call")


@pytest.mark.parametrize(
    ("stop", "text", "incomplete"),
    [(stop, '{"command": "touch ran"}', False) for stop in CUT]
    + [("max_tokens", '{"command": "touch ran', False), ("tool_use", '{"command": "touch ran"}', True)],
)
def test_a_call_in_a_truncated_reply_never_runs(api, start, sandbox, stop, text, incomplete):
    api.queue(reply("Running.", raw_tool_use("bash", text, incomplete=incomplete), stop=stop), reply("Fine."))
    agent = start()
    agent.ask("Go.")
    assert not (sandbox.workspace / "ran").exists()
    (cutoff,) = agent.log.events
    assert stop in cutoff.reason
    assert agent.ask("Again.") == "Fine."


def test_a_refused_reply_is_not_the_agents_word(api, start):
    api.queue(reply("All was saved, exce", stop="refusal"))
    assert start().ask("Go.") == ""


def test_a_paused_turn_goes_on_but_not_for_ever(api, start):
    api.queue(reply("One, ", stop="pause_turn"), reply("two."))
    agent = start()
    assert agent.ask("Count.") == "One, two."
    assert api.requests[1].body["messages"][-1]["role"] == "assistant"
    api.default = reply("and", stop="pause_turn")
    agent.ask("Count on.")
    assert "paused more than 10 times" in agent.log.of("cutoff")[0].reason


@pytest.mark.parametrize("blocks", [(), ("",), (" \n",), (thinking("Hmm."),)])
def test_an_empty_reply_is_not_sent_back(api, start, blocks):
    api.queue(reply(*blocks), reply("Here."))
    agent = start()
    assert not agent.ask("Hello?").strip()
    assert agent.ask("Anyone?") == "Here."
    assert [message["role"] for message in api.requests[1].body["messages"]] == ["user"]


def test_a_prompt_that_overflows_the_context_is_a_cutoff(api, start):
    api.queue(error(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"))
    agent = start()
    agent.ask("Go.")
    assert "context window is full" in agent.log.of("cutoff")[0].reason


def test_a_looping_agent_meets_the_limit_on_calls(api, start):
    api.queue(*(reply(tool_use("list_dir"), tool_use("list_dir")) for _ in range(2)), reply("Stopped."))
    agent = start(max_calls=3)
    agent.ask("Go.")
    assert len(agent.log.of("tool_result")) == 3
    assert "limit of 3 tool calls" in agent.log.of("cutoff")[0].reason
    assert agent.ask("Well?") == "Stopped."


@pytest.mark.parametrize(
    ("tool", "text", "shown"),
    [
        ("teleport", "{}", "no tool 'teleport'"),
        ("bash", "", "needs the parameter 'command'"),
        ("bash", '{"command": ["ls"]}', "of type string"),
        ("bash", '{"command": "ls", "cwd": "a"}', "no parameter 'cwd'"),
        ("bash", '{"command": "ls", "timeout": true}', "of type number"),
        ("bash", '{"command": "ls", "timeout": 1' + "0" * 400 + "}", "at most 600"),
        ("bash", '{"command": "ls", "timeout": NaN}', "JSON object"),
        ("bash", '{"command": ', "JSON object"),
        ("bash", '["ls"]', "JSON object"),
        ("bash", '{"command": ' + "[" * 400 + "]" * 400 + "}", "JSON object"),
        ("bash", r'{"command": "echo \ud800"}', "lone surrogate"),
        ("bash", r'{"\ud800": 1}', "no parameter"),
        ("write_file", r'{"path": "a", "content": "\udc00"}', "lone surrogate"),
        ("read_file", '{"path": "a", "limit": 0}', "at least 1"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_tool_input_goes_back_to_the_model(api, start, tool, text, shown):
    api.queue(reply(raw_tool_use(tool, text)), reply("Sorry."))
    agent = start()
    assert agent.ask("Go.") == "Sorry."
    (result,) = agent.log.of("tool_result")
    assert result.is_error
    assert shown in result.shown


def test_lone_surrogates_in_words_are_replaced(api, start):
    api.queue(reply("a\ud800"), reply("b"))
    agent = start()
    assert agent.ask("\udcff") == "a\ufffd"
    assert agent.ask("More.") == "b"


def test_without_tools_none_is_offered_or_run(api, start, sandbox):
    api.queue(reply(tool_use("bash", command="touch ran")), reply("I cannot."), reply("Summary."))
    agent = start(tools=False)
    agent.ask("Go.")
    agent.compact()
    assert not any({"tools", "tool_choice"} & seen.body.keys() for seen in api.requests)
    assert not (sandbox.workspace / "ran").exists()
