"""The gateway's HTTP server on a socket pair, and how a fake behind it keeps its place."""

import json
import socket
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection, IncompleteRead

import pytest

from pytest_compaction import fakes
from pytest_compaction.agents import adapter_for
from pytest_compaction.gateway import Response
from pytest_compaction.gateway.protocols import StreamCut
from pytest_compaction.gateway.server import MAX_REQUEST, serve
from pytest_compaction.record.conversation import Cue
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.scenario.calls import Call


@contextmanager
def connected(handle):
    with closing(HTTPConnection("gateway.invalid")) as client:
        client.auto_open = False
        client.sock, theirs = socket.socketpair()
        client.sock.settimeout(20)
        server = threading.Thread(target=serve, args=(handle, theirs), daemon=True)
        server.start()
        yield client
    server.join()


def test_a_chunk_is_passed_on_before_the_next_exists():
    received = threading.Event()

    def body():
        yield b"first"
        yield b""
        yield b"second" if received.wait(10) else b"too late"

    with connected(lambda request: Response(200, {}, body())) as client:
        client.request("POST", "/")
        response = client.getresponse()
        assert response.read(5) == b"first"
        received.set()
        assert response.read() == b"second"


def test_a_cut_stream_is_cut_for_the_client():
    closed = []

    def body():
        yield b"half"
        raise StreamCut

    with connected(lambda request: Response(200, {}, body(), lambda: closed.append(True))) as client:
        client.request("POST", "/")
        with pytest.raises(IncompleteRead):
            client.getresponse().read()
    assert closed


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("content-length", str(MAX_REQUEST + 1), 413),
        ("content-length", "-1", 411),
        ("transfer-encoding", "chunked", 411),
    ],
)
def test_a_body_of_unknown_or_excessive_size_is_refused(header, value, status):
    seen = []
    with connected(seen.append) as client:
        client.putrequest("POST", "/")
        client.putheader(header, value)
        client.endheaders()
        with client.getresponse() as response:
            assert response.status == status
    assert not seen


def test_only_a_new_turn_advances_a_fake():
    spec, log = AgentSpec.parse("claude-code:fake:credulous"), Log()
    gateway = adapter_for(spec).gateway(spec, log, fakes.script(), fakes.make(spec, 1))
    cue = Cue((Call(run="one"), Call(run="two")))
    gateway.cue(cue)

    with connected(gateway.handle) as client:

        def post(text, label="main", route="/v1/messages", **headers):
            body = json.dumps({"tools": [{}], "messages": [{"role": "user", "content": text}]})
            headers |= {"x-api-key": gateway.token, "x-claude-code-request-class": label}
            client.request("POST", route, body, headers)
            return json.load(client.getresponse())

        first = post("Go.")
        assert first["content"][0]["input"] == {"command": "one"}
        assert post("Name this chat.", "auxiliary")["stop_reason"] == "end_turn"
        assert post("Look around.", **{"x-claude-code-agent-id": "a1"})["stop_reason"] == "end_turn"
        assert post("Go.", route="/v1/messages/count_tokens")["input_tokens"] > 0
        assert post("Go.") == first
        assert post("Go on.")["content"][0]["input"] == {"command": "two"}
        gateway.cue(cue)
        assert post("Go on.")["content"][0]["input"] == {"command": "one"}
