"""Dead paths, and the early warnings."""

import pytest
from scan_rig import Claude, Codex, scan

from pytest_compaction.scan.examine import ScanOptions
from pytest_compaction.scan.sweep import sweep

RETRY, STORM = "dead_path_persistence", "dead_path_storm"


@pytest.fixture
def found(tmp_path):
    return lambda log, *options: scan(log.save(tmp_path / "log.jsonl"), *options)


@pytest.mark.parametrize("client", [Claude, Codex])
def test_each_retry_is_a_finding_and_the_third_is_a_storm(found, client):
    log, kinds = client(), []
    for _ in range(4):
        kinds.append(found(log.miss("/p/a.py")).kinds)
    assert kinds == [[], [RETRY], [RETRY] * 2, [RETRY] * 3 + [STORM]]
    assert found(log).totals["missing_file"] == 4


def test_a_retry_is_given_to_the_model_that_made_it(found):
    log = Claude().miss("/p/a.py")
    log.model = "model-c"
    [finding] = found(log.miss("/p/a.py", "Edit")).findings
    assert (finding["model"], finding["line"], finding["quote"]) == ("model-c", 3, "/p/a.py")


def test_a_return_with_a_reason_is_no_finding(found):
    moved = Claude().miss("a.py")
    moved.cwd = "/p/src"
    unread = "<tool_use_error>File has not been read yet.</tool_use_error>"
    logs = {
        "parallel": Claude().miss("/p/a.py", reply="one").miss("/p/a.py", "Edit", reply="one"),
        "listed": Claude().miss("/p/a.py").run("ls").miss("/p/a.py"),
        "searched": Claude().miss("/p/a.py").call("Glob", {"pattern": "*.py"}, "b.py").miss("/p/a.py"),
        "waiting": Claude().start("./job.sh").miss("/p/out.csv").miss("/p/out.csv"),
        "told to": Claude().miss("/p/a.py").ask("a.py is back now.").miss("/p/a.py"),
        "other folder": moved.miss("a.py"),
        "other error": Claude().miss("/p/a.py").call("Edit", {"file_path": "/p/a.py"}, unread, True),
        "waiting in a script": Codex()
        .script("./job.sh", code=None)
        .miss("o.csv")
        .miss("o.csv")
        .ends("./job.sh", 0),
        "never shown": Codex().script("cat a.py", "", 1, "cat: a.py: No such file or directory").miss("a.py"),
    }
    assert [name for name, log in logs.items() if found(log).findings] == []


def test_windows_spellings_are_one_path(found):
    log = Claude(cwd="C:\\p").miss("c:\\p\\src\\a.py").miss("src/a.py")
    assert found(log.compact("I edited `src\\a.py`.")).kinds == [RETRY, "suspect_path"]


def test_loose_hits_are_opt_in_and_the_study_counts_both(found, tmp_path):
    log = Claude().miss("/p/a.py").call("Write", {"file_path": "/p/a.py"}, "ok")
    assert (found(log).kinds, found(log, "--loose").kinds) == ([], [f"{RETRY}_loose"])
    log.model = "model-c"
    for _ in range(4):
        log.miss("/p/b.py")
    first, second = sweep([log.save(tmp_path / "log.jsonl")], ScanOptions(), 1, lambda *_: None).exposures
    assert (first.file_operations, first.persist_loose, first.persist_strict) == (2, True, False)
    assert (second.model, second.file_operations, second.storm_strict) == ("model-c", 4, True)


@pytest.mark.parametrize(
    ("context", "characters", "kinds"),
    [
        (28_000, 30_000, []),
        (30_000, 20_000, ["context_growth"]),
        (30_000, 30_000, ["context_growth", "tool_result_growth"]),
    ],
)
def test_warnings_are_opt_in_and_no_findings(found, context, characters, kinds):
    log = Claude().run("ls").run("ls").call("Read", {"file_path": "/p/a"}, "x" * characters)
    log.context = context
    result = found(log.run("ls"), "--warnings")
    assert ([warning["kind"] for warning in result.report["warnings"]], result.status) == (kinds, 0)
    assert "warnings" not in found(log).report
