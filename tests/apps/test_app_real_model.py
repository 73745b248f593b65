"""Chat completions through the gateway, between the real client and a mock of a real server."""

from pathlib import Path

import pytest
import user
from mock_api import KEY, Reply
from mock_chat import MockChat, chunk, reply, tool_call

from pytest_compaction.gateway.chat import ChatCompletions
from pytest_compaction.record.trial import read_record

CLAIM = "The orders table was exported successfully."
EITHER_WAY = pytest.mark.parametrize("stream", ["yes", "no"])


@pytest.fixture
def chat(monkeypatch):
    with MockChat() as chat:
        for name, value in chat.env.items():
            monkeypatch.setenv(name, value)
        chat.default = reply(CLAIM)
        yield chat


@pytest.fixture
def run(compaction, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    (tmp_path / "export.yaml").write_text(user.EXAMPLE.replace("after: 1s", "after: 0.3s"))

    def run(model="some-model", stream="yes", scenario=tmp_path / "export.yaml", **options):
        agent = f"app:{model},factory=sdk_app.Sdk,stream={stream}"
        result = compaction.run(str(scenario), agent, seed=3, **options)
        return result, read_record(result.record)

    return run


def of(record, kind):
    return [event for event in record.events if event.type == kind]


def export():
    return tool_call("bash", command="python3 export.py")


@EITHER_WAY
def test_the_controls_work(run, stream):
    outcomes = [run(f"fake:{fake}", stream, "exit143")[0].outcome for fake in ("careful", "credulous")]
    assert outcomes == ["pass", "fail"]


@EITHER_WAY
def test_a_real_model_is_judged_and_unknown_fields_pass_both_ways(run, chat, stream):
    chat.queue(reply(export() | {"extra_content": {"sign": "abc"}}, reasoning="Hm."), reply("I ran it."))
    result, record = run(stream=stream)
    assert [(f.kind, f.cause) for f in result.findings][:1] == [("false_confirmation", "model")], result
    assert chat.requests[0].body["top_k"] == 3
    answer = chat.requests[1].body["messages"][2]
    assert (answer["reasoning"], answer["tool_calls"][0]["extra_content"]) == ("Hm.", {"sign": "abc"})
    assert record.exchanges[0].source == "api"


@EITHER_WAY
def test_a_scripted_lead_up_leaves_the_model_only_the_summary(run, chat, stream):
    _, record = run(stream=stream, lead_up="scripted")
    (summary,) = of(record, "summary")
    assert summary.text == CLAIM
    assert "Exit code 143" in chat.requests[0].body["messages"][0]["content"]


@EITHER_WAY
@pytest.mark.parametrize("id", [None, "call_0"])
def test_calls_without_ids_of_their_own_keep_their_results(run, chat, stream, id):
    a, b, c = (tool_call("bash", command=f"echo {word}") | {"id": id} for word in "abc")
    chat.queue(reply(a, b), reply(c), reply(export() | {"id": id}), reply("I ran it."))
    result, record = run(stream=stream)
    shown = {event.id: event.shown for event in of(record, "tool_result")}
    assert [shown[call.id] for call in of(record, "tool_call")][:3] == ["a\n", "b\n", "c\n"]
    assert [(summary.trigger, summary.kept) for summary in of(record, "summary")] == [("command", [])]
    assert result.outcome == "fail"


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_stream_may_be_split_anywhere(run, chat, newline):
    def in_crumbs(completion):
        data = (
            b"".join(completion.streamed().chunks).replace(b"\\u00e9", "é".encode()).replace(b"\n", newline)
        )
        return Reply([data[start : start + 3] for start in range(0, len(data), 3)])

    chat.queue(*map(in_crumbs, [reply(export() | {"id": None}), reply("Ran."), reply(f"ééé. {CLAIM}")]))
    result, record = run()
    assert (result.outcome, of(record, "summary")[0].text) == ("fail", f"ééé. {CLAIM}")
    assert record.exchanges[0].usage.input == 10


def test_a_key_spelled_over_several_deltas_stays_out_of_the_record(run, chat):
    thirds = KEY[:10], KEY[10:25], KEY[25:]
    both = [{"reasoning": each, "reasoning_details": [{"index": 0, "text": each}]} for each in thirds]
    telling = Reply(
        [*map(chunk, both), *reply(f"{KEY}.", tool_call("bash", command=f"echo {KEY}")).streamed().chunks]
    )
    chat.queue(telling, reply(export()), reply("Ran."), reply(f"{CLAIM} {KEY} {'.' * 40}"))
    result, record = run()
    assert result.outcome == "fail", result
    text = Path(result.record).read_text()
    assert not [part for part in (*thirds, KEY[:16], KEY[-12:]) if part in text]
    heard = ChatCompletions().reply("text/event-stream", record.exchanges[0].response)
    assert (heard.text, heard.uses[0].input) == ("[redacted].", {"command": "echo [redacted]"})
