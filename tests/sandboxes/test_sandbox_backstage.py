"""The contract for backstage programs."""

import signal
import threading

import pytest

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.base import Finished


def test_call_runs_the_answer(sandbox):
    calls = []
    sandbox.install(["api", "it's"], lambda call: calls.append(call) or 'echo $$ "$1"; cat; exit 4')
    result = sandbox.run("""api one; "it's" """, timeout=20, stdin=b"input\n")
    assert [(call.program, call.args) for call in calls] == [("api", ("one",)), ("it's", ())]
    assert result == Finished(4, f"{calls[0].pid} one\ninput\n{calls[1].pid} \n")
    assert not list(sandbox.workspace.iterdir())


def test_a_login_shell_finds_them(sandbox):
    sandbox.install(["api"], lambda call: "echo found")
    assert sandbox.run("bash -lc api", timeout=20).output.endswith("found\n")


def test_any_arguments_and_a_long_answer(sandbox):
    calls = []
    sandbox.install(["api"], lambda call: calls.append(call) or f"x={'b' * 200_000}; echo ${{#x}} é")
    command = r"""api '' $'a\nb' $'\xff\xc3' '$(x) %s\' -n "$(printf %0100000d 0)" ''"""
    assert sandbox.run(command, timeout=20).output == "200000 é\n"
    assert calls[0].args == ("", "a\nb", "\udcff\udcc3", "$(x) %s\\", "-n", "0" * 100_000, "")


def test_concurrent_calls_get_their_own_answers(sandbox):
    together = threading.Barrier(12, timeout=20)

    def answer(call):
        together.wait()
        return f"echo {call.args[0]}"

    sandbox.install(["api"], answer)
    command = "for n in {1..12}; do (for m in a b c; do api $n$m; done >$n) & done; wait; cat {1..12}"
    assert sandbox.run(command, timeout=30).output.split() == [f"{n}{m}" for n in range(1, 13) for m in "abc"]


def test_caller_killed_while_it_waits(sandbox):
    next_call = threading.Event()

    def answer(call):
        if call.args == ("first",):
            assert sandbox.signal(call.pid, signal.SIGTERM)
            next_call.wait(20)
        next_call.set()
        return f"echo {call.args[0]}"

    sandbox.install(["api"], answer)
    assert sandbox.run("api first", timeout=20) == Finished(143, "")
    assert sandbox.run("api second; api third", timeout=20) == Finished(0, "second\nthird\n")


def test_answer_may_use_the_sandbox(sandbox):
    sandbox.install(["outer"], lambda call: "echo outer " + sandbox.run("inner", timeout=20).output)
    sandbox.install(["inner"], lambda call: "echo inner")
    assert sandbox.run("outer", timeout=20).output == "outer inner\n"


def test_failed_answer_fails_this_run_and_later_ones(sandbox):
    sandbox.install(["api"], lambda call: 1 / 0)
    for command in ("api; sleep 600", "true"):
        with pytest.raises(HarnessError, match="'api' failed: ZeroDivisionError"):
            sandbox.run(command, timeout=600)


def test_late_answer_does_not_reach_the_next_trial(reopen):
    first, proceed, threads = reopen(), threading.Event(), []

    def late(call):
        threads.append(threading.current_thread())
        first.signal(call.pid, signal.SIGKILL)
        proceed.wait(20)
        return "echo stale"

    def fresh(call):
        proceed.set()
        threads[0].join(20)
        return "echo fresh"

    first.install(["api"], late)
    first.run("api", timeout=20)
    first.close()
    second = reopen()
    second.install(["api"], fresh)
    assert second.run("api", timeout=20).output == "fresh\n"


def test_name_cannot_be_a_path(sandbox):
    with pytest.raises(HarnessError, match="name of a program"):
        sandbox.install(["../project/api"], str)
