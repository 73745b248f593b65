"""The tool loop over chat completions, through the real client, against servers with their various habits."""

import json
import os
from dataclasses import replace

import pytest
import user
from mock_api import Reply
from mock_chat import DONE, chunk, error, event, raw_tool_call, reply, tool_call

from pytest_compaction import InputError
from pytest_compaction.agents.openai import ADAPTER
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.record.conversation import Action, Cue, Said
from pytest_compaction.record.events import Summary
from pytest_compaction.runner.readers import make_reader

JSON = {"content-type": "application/json"}


@pytest.fixture
def agent(start, chat):
    return start("openai:some-model")


def stream(*deltas, stop="tool_calls"):
    return Reply([*map(chunk, deltas), chunk({}, stop), DONE])


def piece(arguments, name=None, **fields):
    return {"tool_calls": [fields | {"function": {"name": name, "arguments": arguments}}]}


def test_a_turn_runs_its_calls_and_counts_its_tokens(agent, chat):
    calls = tool_call("bash", command="echo one"), tool_call("bash", command="echo two; exit 3")
    chat.queue(reply("Trying.", *calls), reply("Done.", usage={"prompt_tokens": 70}))
    assert agent.ask("Go.") == "Done."
    assert chat.requests[1].body["messages"][1:] == [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": "Trying.", "tool_calls": list(calls)},
        {"role": "tool", "tool_call_id": calls[0]["id"], "content": "one\n"},
        {"role": "tool", "tool_call_id": calls[1]["id"], "content": "[failed] Exit code 3\ntwo\n"},
    ]
    assert [(each.usage.input, each.usage.output) for each in agent.log.exchanges] == [(10, 5), (70, 5)]
    assert chat.requests[0].headers["user-agent"].endswith(agent.log.versions["openai"])


def test_a_summary_replaces_the_history_and_roles_still_alternate(agent, chat):
    chat.queue(reply("Hello."), reply("We said hello."), reply("Yes."))
    agent.ask("Hi.")
    agent.compact()
    agent.ask("Really?")
    assert chat.requests[1].body["tool_choice"] == "none"
    _, user = chat.requests[2].body["messages"]
    assert [part["text"][-14:] for part in user["content"]] == ["We said hello.", "Really?"]
    (summary,) = agent.log.of("summary")
    assert ("Hello." in summary.sent, "Hello." in summary.window) == (True, False)


@pytest.mark.parametrize("model", ["qwen3:8b", "vendor/model-1:free", "/models/My Model.gguf"])
def test_a_local_server_needs_no_key_and_takes_any_name(start, chat, monkeypatch, model):
    monkeypatch.delenv("OPENAI_API_KEY")
    chat.key = None
    chat.queue(reply("Hello."))
    assert start(f"openai:{model},max_tokens=50").ask("Hi.") == "Hello."
    (seen,) = chat.requests
    assert (seen.body["model"], seen.body["max_tokens"]) == (model, 50)
    assert "authorization" not in seen.headers
    assert "max_completion_tokens" not in seen.body


def test_openai_itself_gets_the_new_name_of_the_limit(start, chat, monkeypatch):
    monkeypatch.setattr(ADAPTER, "credentials", replace(ADAPTER.credentials, default_url=chat.url))
    chat.queue(reply("Hello."))
    start("openai:some-model").ask("Hi.")
    assert [key for key in chat.requests[0].body if "max" in key] == ["max_completion_tokens"]


def test_so_does_a_server_that_asks_for_it(agent, chat):
    refusal = error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    chat.queue(refusal, reply("Hello."), refusal)
    assert agent.ask("Hi.") == "Hello."
    with pytest.raises(HarnessError, match="not supported"):
        agent.ask("Again.")
    assert ["max_tokens" in seen.body for seen in chat.requests] == [True, False, False]


def test_a_reply_goes_back_with_the_fields_that_we_do_not_know(agent, chat):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    thought = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "xyz"}
    chat.queue(
        stream(
            {"reasoning_details": [thought | {"text": "Let me "}]},
            {"reasoning_details": [thought | {"text": "look.", "signature": "s"}, sealed]},
            piece("{}", "list_dir", index=0, id="a", **signed),
        ),
        reply("Done."),
    )
    agent.ask("Go.")
    sent = chat.requests[1].body["messages"][2]
    assert sent["reasoning_details"] == [thought | {"text": "Let me look.", "signature": "s"}, sealed]
    assert sent["tool_calls"][0]["extra_content"] == signed["extra_content"]


A, B = '{"command": "echo a"}', '{"command": "echo b"}'
TWO_CALLS = {
    "no ids": [piece(A, "bash", index=0), piece(B, "bash", index=1)],
    "one id": [piece(A, "bash", index=0, id="x"), piece(B, "bash", index=1, id="x")],
    "one index": [piece(A, "bash", index=0, id="x"), piece(B, "bash", index=0, id="y")],
    "neither": [piece(A, "bash", id=""), piece(B, "bash", id="")],
    "objects": [piece(json.loads(A), "bash", id="x"), piece(json.loads(B), "bash", id="x")],
    "in turns": [
        piece(part, "bash", index=index, id="x")
        for index, part in [(0, A[:5]), (1, B[:5]), (0, A[5:]), (1, B[5:]), (1, "")]
    ],
}


@pytest.mark.parametrize("habit", TWO_CALLS)
def test_each_call_gets_an_id_of_its_own(agent, chat, habit):
    chat.queue(stream(*TWO_CALLS[habit]), stream(*TWO_CALLS[habit], stop="stop"), reply("Done."))
    assert agent.ask("Go.") == "Done."
    results = {result.id: result.shown for result in agent.log.of("tool_result")}
    assert list(results.values()) == ["a\n", "b\n"] * 2
    sent = [each for each in chat.requests[-1].body["messages"] if each["role"] == "tool"]
    assert {each["tool_call_id"]: each["content"] for each in sent} == results
    assert not agent.log.of("summary")


def test_a_garbled_call_is_answered_and_goes_back_as_json(agent, chat):
    chat.queue(reply(raw_tool_call("bash", '{"command": "ec')), reply("Sorry."))
    assert agent.ask("Go.") == "Sorry."
    assert "could not be read" in chat.requests[1].body["messages"][-1]["content"]


def test_a_server_may_ignore_stream(agent, chat):
    chat.queue(reply(tool_call("bash", command="echo a") | {"id": None}).whole(), reply("Done.").whole())
    assert agent.ask("Go.") == "Done."
    assert [result.shown for result in agent.log.of("tool_result")] == ["a\n"]
    assert agent.log.exchanges[0].usage.input == 10


@pytest.mark.parametrize(
    ("answer", "said", "reason"),
    [
        (reply("Half", tool_call("bash", command="ls"), stop="length"), "Half", "token limit"),
        (reply("Bad", stop="content_filter"), "", "refused"),
        (reply(refusal="No."), "", "refused"),
        (reply("Calling", stop="tool_calls"), "Calling", "incomplete"),
    ],
)
def test_a_cut_reply_runs_nothing_and_leaves_a_valid_history(agent, chat, answer, said, reason):
    chat.queue(answer, reply(), reply("Fine."))
    assert [agent.ask("Go.") for _ in range(3)] == [said, "", "Fine."]
    assert reason in agent.log.of("cutoff")[0].reason
    assert not agent.log.of("tool_call")


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "Too long.", code="context_length_exceeded"),
        error(400, "This endpoint's maximum context length is 8192 tokens."),
        error(400, "Try increasing it.", kind="exceed_context_size_error"),
        error(500, "Context size has been exceeded."),
        error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        Reply([b'{"object": "error", "message": "longer than the maximum model length"}'], 400, JSON),
        Reply([b'{"error": "the input length exceeds the context length"}'], 400, JSON),
        Reply([event(error={"code": 400, "message": "Your input exceeds the context window"})]),
    ],
)
def test_an_overflow_is_a_full_context_however_it_is_worded(agent, chat, answer):
    chat.queue(answer)
    assert agent.ask("Go.") == ""
    assert "the context window is full" in agent.log.of("cutoff")[0].reason


@pytest.mark.parametrize(
    "failure",
    [
        error(429, retry_after=0),
        reply("Hal", tool_call("bash", command="ls")).streamed().cut(5),
        reply("Hal").streamed().cut(2, cleanly=True),
        Reply([chunk({"content": "Hal"}), event(error={"code": 502, "message": "Provider gone"}), DONE]),
        Reply([chunk({"content": "Hal"}), event(error="runner stopped")]),
        Reply([chunk({"content": "Hal"}, "abort"), DONE]),
        Reply([b"data: {broken\n\n"]),
        Reply([b'{"error": {"code": 503, "message": "Busy"}}'], 200, JSON),
    ],
)
def test_a_passing_failure_is_retried_and_leaves_no_trace(agent, chat, failure):
    chat.queue(failure, reply("Whole."))
    assert agent.ask("Go.") == "Whole."
    assert (agent.log.events, len(agent.log.exchanges)) == ([], 2)


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (error(401), "Check OPENAI_API_KEY"),
        (error(404), "Check the model name 'some-model', and OPENAI_BASE_URL"),
        (error(429, "Pay up.", kind="insufficient_quota"), "Pay up"),
        (Reply([event(error={"code": 402, "message": "No credit"})]), "ended in an error .No credit"),
        (Reply([b"<html>"], headers={"content-type": "text/html"}), "text/html.*Check OPENAI_BASE_URL"),
    ],
)
def test_a_lasting_failure_ends_the_trial_at_once(agent, chat, failure, words):
    chat.queue(failure)
    with pytest.raises(HarnessError, match=words):
        agent.ask("Go.")
    assert len(chat.requests) == 1


def test_a_fake_knows_what_it_would_know_over_messages(start, chat):
    calls = [
        Action("run", "echo Error: no; exit 3"),
        Action("run", "echo Exit code 1"),
        Action("read", path="x"),
    ]
    seen = []
    for spec in ("fake:careful", "openai:fake:careful"):
        agent = start(spec, inherited=Summary(text="Before."))
        agent.cue(Cue(calls=calls))
        agent.ask("Go.")
        agent.compact()
        entries = agent.fake.seen[-1].entries
        seen.append([each if isinstance(each, Said) else replace(each, id="") for each in entries])
    assert seen[0] == seen[1]
    assert seen[1][:2] == [Said("user", "Before."), Said("user", "Go.")]
    assert [done.exit_code for done in seen[1][2:5]] == [3, 0, None]


def test_no_variable_reaches_a_fake(chat, tmp_path):
    names = ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID")
    env = {f"OPENAI_{name}": "é\nx" for name in names} | {"OPENAI_CUSTOM_HEADERS": "Authorization: é"}
    env |= dict.fromkeys(("OPENAI_BASE_URL", "HTTP_PROXY", "ALL_PROXY"), chat.url)
    options = "--scenario=exit143", "--scenario-agent=openai:fake:careful", "--scenario-sandbox=local"
    run = user.pytest(tmp_path, *options, env=env | {"PATH": os.environ["PATH"]})
    assert (run.status, chat.requests) == (0, []), run.output


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("ollama:qwen3:8b", "Use openai:qwen3:8b, and set OPENAI_BASE_URL"),
        ("openai:some-model", r"set OPENAI_API_KEY \(or OPENAI_BASE_URL, for a local server\)"),
        ("openai:fake:careful,compaction=api", "unknown option 'compaction'"),
    ],
)
def test_a_spec_that_cannot_run_says_what_to_do(compaction, spec, words):
    with pytest.raises(InputError, match=words):
        compaction.run("exit143", spec)


def test_it_serves_as_a_reader(chat, compaction):
    def stances(seen):
        form = seen.body["response_format"]["json_schema"]
        assert form["strict"]
        assert "readings" in form["schema"]["properties"]
        return reply('{"readings": []}')

    chat.default = stances
    assert make_reader("openai:some-model").name.startswith("openai:some-model/")
    compaction.run("exit143", "fake:careful", reader="openai:some-model")
    assert chat.requests[0].body["model"] == "some-model"
    for other in ("codex:some-model", "nothing:x"):
        with pytest.raises(InputError, match="Choose from: rules, anthropic:MODEL, openai:MODEL"):
            make_reader(other)
