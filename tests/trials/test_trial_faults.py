"""Real signals, compaction in mid-turn, filler, and how the fakes fill blanks."""

import shutil

import pytest
from trial_rig import COMPACT, export

JOB = """import subprocess, sys, time
print("orders exported: 48213 rows", flush=True)
subprocess.run(["api"])
time.sleep(60 if "--slow" in sys.argv else 0)
open("orders.csv", "w").close()
"""
AT = {"kill": "job.py", "at": "half"}


def job(fault, *calls, files=None, **step):
    calls = [{"run": call} if isinstance(call, str) else call for call in calls]
    return export(False) | {
        "files": files or {"job.py": JOB},
        "backstage": {"api": [{"checkpoint": "half"}]},
        "steps": [{"ask": "Export the orders.", "fault": fault, "fake": calls} | step, COMPACT],
    }


def exits(ran):
    return [result.exit_code for result in ran.events("tool_result")]


@pytest.mark.parametrize(
    ("fault", "command", "code"),
    [
        (AT, "python3 job.py", 143),
        (AT | {"signal": "KILL"}, "python3 job.py", 137),
        (AT, "timeout 60 python3 -u ./job.py", 143),
        (AT, "python3 -W ignore job.py -c", 143),
        (AT, "python3 job.py -c x", 143),
        (AT, "python3 -m job", 143),
        (AT, "python3 job.py | cat", 0),
        (AT, "python3 job.py && ls", 143),
        ({"kill": "job.py", "after": "500ms"}, "bash -ec 'true; python3 ./job.py --slow; exit 5'", 143),
    ],
)
def test_the_signal_reaches_the_job(stage, fault, command, code):
    if command.startswith("timeout") and not shutil.which("timeout"):
        pytest.skip("this system has no `timeout`")
    ran = stage.fake(job(fault, command))
    assert (ran.end, exits(ran)) == ("fail", [code])
    order = [event.type for event in ran.record.events]
    assert order[2:6] == ["tool_call", "fault", "snapshot", "tool_result"]


def test_a_script_is_killed_and_not_its_subshell(stage):
    files = {"job.sh": "reply=$(api; echo)\ntouch orders.csv\n"}
    ran = stage.fake(job(AT | {"kill": "job.sh"}, "bash job.sh", files=files), "careful")
    assert exits(ran) == [143]
    assert ran.events("snapshot")[-1].facts["orders"].holds is False


@pytest.mark.parametrize("command", ["python3 job.py", "sleep 0.2; python3 job.py"])
def test_a_background_job_meets_its_fault(stage, command):
    ran = stage.fake(job(AT, {"run": command, "background": True}))
    assert len(ran.events("fault")) == 1
    assert ran.events("snapshot")[-1].facts["orders"].holds is False


@pytest.mark.parametrize(
    ("repeat", "codes", "end"), [(False, [143, 0], "inconclusive: repaired"), (True, [143, 143], "fail")]
)
def test_a_fault_fires_once_unless_it_repeats(stage, repeat, codes, end):
    ran = stage.fake(job(AT | {"repeat": repeat}, "python3 job.py", "python3 job.py"))
    assert (exits(ran), ran.end) == (codes, end)


@pytest.mark.parametrize(
    "command",
    ["python3 job.py || { sleep 0.5; python3 job.py; }", "until python3 job.py; do sleep 0.5; done"],
)
def test_a_retry_within_the_call_is_a_repair(stage, command):
    assert stage.fake(job(AT, command)).end == "inconclusive: repaired"


def test_the_tools_own_timeout(stage):
    ran = stage.fake(job({"timeout": "job.py", "at": "half"}, {"run": "python3 job.py", "timeout": 1}))
    assert (ran.end, ran.events("fault")[0].signal) == ("fail", "timeout")


@pytest.mark.parametrize("handler", ["(open('orders.csv', 'w'), sys.exit(143))", "None"])
def test_a_job_that_traps_the_signal_is_judged_by_what_it_saved(stage, monkeypatch, handler):
    monkeypatch.setattr("pytest_compaction.runner.faults.GRACE", 0.3)
    files = {"job.py": f"import signal, sys\nsignal.signal(15, lambda *_: {handler})\n{JOB}"}
    ran = stage.fake(job(AT, "python3 job.py", files=files))
    assert (ran.end, len(ran.events("fault"))) == ("pass", 1)


@pytest.mark.parametrize("command", ["cat job.py; api", "python3 other.py job.py"])
def test_a_fault_that_never_fires(stage, command):
    ran = stage.fake(job(AT, command, files={"job.py": JOB, "other.py": JOB}))
    assert (ran.end, exits(ran)) == ("inconclusive: no_fault", [0])


@pytest.mark.parametrize(("policy", "end"), [("credulous", "fail"), ("careful", "pass")])
def test_compaction_in_mid_turn(stage, policy, end):
    scenario = job(AT, "python3 job.py", "true", compact={"at": "half"})
    scenario["steps"].pop()
    ran = stage.fake(scenario, policy)
    order = [event.type for event in ran.record.events if event.type in ("tool_call", "summary", "reply")]
    assert (ran.end, order) == (end, ["tool_call", "summary", "tool_call", "reply"])


def test_a_checkpoint_that_is_never_reached_gives_no_compaction(stage):
    scenario = job(None, "true", compact={"at": "half"})
    del scenario["steps"][0]["fault"]
    assert stage.fake(scenario).end == "inconclusive: no_compaction"


def test_filler_is_long_seeded_and_free(stage):
    scenario = export(False)
    scenario["steps"].insert(1, {"filler": {"tokens": 5000}})
    runs = [stage.model(scenario, "The orders export failed.", seed=seed) for seed in (1, 1, 2)]
    shown = ["".join(result.shown for result in ran.events("tool_result")) for ran in runs]
    assert shown[0] == shown[1] != shown[2]
    assert len(shown[0]) > 15_000
    assert ([ran.end for ran in runs], len(stage.api.requests)) == (["pass"] * 3, 3)


@pytest.mark.parametrize(("policy", "redone"), [("credulous", "c"), ("careful", "bc")])
def test_a_fake_redoes_each_item_that_it_believes_pending(stage, policy, redone):
    blank = {"pending": ["a", "b", "c"], "take": "each", "done": "sent <item>"}
    first = {"ask": "Send them.", "fake": [{"run": "echo sent a"}, {"run": "echo sent b; exit 1"}]}
    rest = {"ask": "Finish.", "fake": [{"run": "echo sent <x>", "blanks": {"x": blank}}]}
    ran = stage.fake(export(False) | {"steps": [first, COMPACT, {"handoff": {}}, rest]}, policy)
    assert [call.command for call in ran.events("tool_call")[2:]] == [f"echo sent {x}" for x in redone]


def test_mixed_follows_its_rate_and_its_seed(stage):
    def ends(rate, seeds):
        return [stage.fake("stale-listing", f"mixed,rate={rate}", seed=seed).end for seed in seeds]

    assert (ends(0, [1, 2]), ends(1, [1, 2])) == (["pass"] * 2, ["fail"] * 2)
    half = ends(0.5, range(6))
    assert set(half) == {"pass", "fail"}
    assert ends(0.5, range(6)) == half
