"""The contract for long-lived children, programs and the relay."""

import threading

import pytest

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.base import Program

CLIENT = """
import os, socket, sys, threading
from concurrent.futures import ThreadPoolExecutor

def echoed(size):
    data = os.urandom(size)
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as peer:
        threading.Thread(target=lambda: (peer.sendall(data), peer.shutdown(socket.SHUT_WR))).start()
        return peer.makefile("rb").read() == data

print(sum(ThreadPoolExecutor(8).map(echoed, [3_000_000, 0, *range(1, 99)])))
"""


def test_child_talks_in_lines_and_leaves_last_words(sandbox):
    child = sandbox.spawn(
        ["sh", "-c", 'echo "$A $PWD"; head -n 2; printf end; echo bye >&2; exit 3'], {"A": "é"}
    )
    assert child.read_line(20).decode() == f"é {sandbox.cwd}\n"
    with pytest.raises(TimeoutError):
        child.read_line(0.01)
    long = b"x" * 2_000_000 + b"\n"
    child.write(long + b"short\n")
    assert [child.read_line(20) for _ in range(4)] == [long, b"short\n", b"end", b""]
    assert child.last_words() == "bye (exit status 3)"
    with pytest.raises(HarnessError, match="bye"):
        child.write(b"late\n")

    missing = sandbox.spawn(["/no/such/program"], {})
    assert missing.read_line(20) == b""
    assert "/no/such/program" in missing.last_words()


def test_closing_ends_a_child_and_wakes_its_reader(sandbox, monkeypatch):
    monkeypatch.setattr("pytest_compaction.sandboxes.streams._GRACE", 0.5)
    deaf, left = sandbox.spawn(["sleep", "60"], {}), sandbox.spawn(["cat"], {})
    deaf.close()
    deaf.close()
    assert "137" in deaf.last_words()
    assert [process.argv for process in sandbox.processes()] == [("cat",)]
    sandbox.close()
    assert left.read_line(20) == b""
    left.close()


def test_relay_carries_many_connections_whole(sandbox, eventually):
    def echo(connection):
        while chunk := connection.recv(65536):
            connection.sendall(chunk)

    before = set(threading.enumerate())
    assert (
        sandbox.run(f"python3 - {sandbox.listen(echo)}", stdin=CLIENT.encode(), timeout=60).output == "100\n"
    )
    sandbox.close()
    eventually(lambda: set(threading.enumerate()) <= before)


def test_relay_holds_nothing_back_and_passes_on_a_hang_up(sandbox):
    hung_up = threading.Event()

    def serve(connection):
        connection.sendall(b"first\n")
        if connection.recv(1) == b"":
            hung_up.set()

    assert (
        sandbox.run(f"head -n 1 </dev/tcp/127.0.0.1/{sandbox.listen(serve)}", timeout=20).output == "first\n"
    )
    assert hung_up.wait(20)


def test_programs_may_be_scripts_and_bring_a_folder(reopen, tmp_path):
    folder = tmp_path / "it's a, package"
    (folder / "bin").mkdir(parents=True)
    (folder / "data").write_text("beside\n")
    whole, alone = Program("codex", folder / "bin/run", folder), Program("codex", tmp_path / "other")
    for program, code in ((whole, 'cat "${0%/*}/../data"'), (alone, "echo alone")):
        program.path.write_text(f"#!/bin/sh\n{code}\n")
        program.path.chmod(0o755)
    sandbox = reopen(whole, alone)
    lines = [sandbox.spawn([sandbox.locate(program)], {}).read_line(20) for program in (whole, alone)]
    assert lines == [b"beside\n", b"alone\n"]
    with pytest.raises(HarnessError, match="not opened with"):
        sandbox.locate(Program("claude", alone.path))
