"""What comes over the channel is not trusted. A stand-in supervisor says what a real one never would."""

import struct
from queue import SimpleQueue

import pytest

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.confined import Site
from pytest_compaction.sandboxes.supervisor.frames import Decoder, encode


class StandIn:
    def __init__(self, reply):
        self._reply, self._output, self._started = reply, SimpleQueue(), False

    def send(self, data):
        if not self._started:
            self._started = True
            self._output.put(encode({"id": 0}))
            return
        for request, _ in Decoder().feed(data):
            reply = self._reply(request)
            self._output.put(reply if isinstance(reply, bytes) else encode({**reply, "id": request["id"]}))

    def receive(self):
        return self._output.get()

    def hang_up(self):
        self._output.put(b"")

    close_pipes = hang_up

    def end(self, *, force):
        pass

    def last_words(self):
        return ""


def test_paths_from_inside_are_ignored(tmp_path):
    (tmp_path / "project").mkdir()
    paths = {"root": str(tmp_path), "cwd": str(tmp_path / "project")}
    sandbox = Site(()).open("stand-in", lambda site: StandIn(lambda request: paths))
    assert not sandbox.workspace.is_relative_to(tmp_path)
    sandbox.close()
    assert (tmp_path / "project").is_dir()
    assert not sandbox.workspace.parent.exists()


@pytest.mark.parametrize(
    "reply",
    [
        {"exit_code": "0", "processes": [1]},
        struct.pack("!II", 2, 2**31),
        struct.pack("!II", 2, 0) + b"[]",
        struct.pack("!II", 2, 0) + b"\xff{",
        encode({"event": "call"}),
    ],
)
def test_malformed_frame_is_a_harness_error(reply):
    stand_in = StandIn(lambda request: {} if request["op"] in ("open", "close") else reply)
    sandbox = Site(()).open("stand-in", lambda site: stand_in)
    with pytest.raises(HarnessError):
        sandbox.run("true", timeout=20)
    with pytest.raises(HarnessError):
        sandbox.processes()
    sandbox.close()
    assert not sandbox.workspace.parent.exists()
