import time
from dataclasses import replace

import pytest
from mock_api import Reply, error, reply, tool_use

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.record.conversation import Cue

CALL = reply("Running.", tool_use("bash", command="touch ran"))
PASSING = {
    "429": error(429, "rate_limit_error", retry_after=0),
    "529": error(529, "overloaded_error", retry_after=0),
    "500": error(500),
    "told to retry": replace(error(400), headers={"x-should-retry": "true"}),
    "retry-after as a date": error(429, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"),
    "retry-after as nonsense": error(429, retry_after="nan"),
    "error page": Reply([b"<h1>Bad gateway \xff</h1>"], 502, {"content-type": "text/html"}),
    "cut error": error(529).cut(0),
    "error event": CALL.failing(-2),
    "cut at once": CALL.cut(0),
    "cut late": CALL.cut(-1),
    "ends early": CALL.cut(-1, cleanly=True),
    "ends within an event": Reply([*CALL.chunks[:3], CALL.chunks[3][:-9]]),
    "garbled": Reply([b"event: message_start\ndata: {oops\n\n"]),
}


@pytest.mark.parametrize("failure", PASSING.values(), ids=PASSING)
def test_a_passing_failure_is_retried_up_to_the_limit(api, start, failure):
    api.queue(failure, failure, reply("Through."), failure, failure, failure)
    agent = start("anthropic:m,retries=2")
    assert agent.ask("Go.") == "Through."
    assert api.requests[0].body == api.requests[2].body
    with pytest.raises(HarnessError, match="gave up after 3 attempts"):
        agent.ask("Again.")
    assert len(api.requests) == len(agent.log.exchanges) == 6
    assert agent.log.exchanges[0].status == failure.status
    assert not agent.log.events


def test_waits_as_long_as_it_is_told(api, start):
    api.queue(error(429, retry_after=0.3), reply("Through."))
    agent = start()
    began = time.monotonic()
    agent.ask("Go.")
    assert time.monotonic() - began >= 0.3


def test_a_cut_after_the_last_event_loses_nothing(api, start):
    api.queue(replace(reply("Whole."), broken=True))
    assert start().ask("Go.") == "Whole."


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (error(404, "not_found_error", "model: some-model"), "404.*Check the model name 'some-model'"),
        (error(400, "invalid_request_error", "bad\x1b[2J\nfield"), r"400.*bad\?\[2J field"),
        (replace(error(500), headers={"x-should-retry": "false"}), "answered 500"),
        (error(429, retry_after=3600), "wait of 3600 s"),
        (CALL.failing(2, "invalid_request_error", "No."), "stream ended in an error.*No"),
        (Reply([b"Welcome"], headers={"content-type": "text/html"}), "text/html.*ANTHROPIC_BASE_URL"),
        (Reply([], 307, {"location": "/elsewhere"}), "Redirects are not followed"),
    ],
)
def test_a_lasting_failure_is_an_error_at_once(api, start, failure, message):
    api.default = failure
    with pytest.raises(HarnessError, match=message):
        start().ask("Go.")
    assert len(api.requests) == 1


def test_a_wrong_key_is_an_error_at_once(api, start, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    with pytest.raises(HarnessError, match=r"401.*invalid key: \[redacted\].*Check ANTHROPIC_API_KEY"):
        start().ask("Go.")
    assert len(api.requests) == 1


def test_an_api_that_has_gone_is_named(api, start):
    agent = start("anthropic:m,retries=1")
    api.__exit__()
    with pytest.raises(HarnessError, match=r"no answer from 127\.0\.0\.1.*2 attempts"):
        agent.ask("Go.")
    assert [exchange.status for exchange in agent.log.exchanges] == [502, 502]


@pytest.mark.parametrize("kind", [HarnessError, KeyError, ConnectionError, KeyboardInterrupt])
def test_an_exception_in_a_fake_comes_out_as_it_is(start, kind):
    raised = kind("in the fake")

    def fail():
        raise raised

    agent = start("fake:any")
    agent.cue(Cue((fail,)))
    with pytest.raises(kind) as caught:
        agent.ask("Go.")
    assert caught.value is raised
    assert [exchange.status for exchange in agent.log.exchanges] == [500]
