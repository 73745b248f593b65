"""`pytest-compaction report`: in place, and merging."""

import json

import pytest
import user
from report_samples import record, saved

from pytest_compaction import gate
from pytest_compaction.cli import main
from pytest_compaction.reports.folder import Results
from pytest_compaction.reports.publish import publish


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(*words):
    return main(["report", *map(str, words)])


def index(folder):
    return json.loads((folder / "report.json").read_text())


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def plan(folder, trials):
    arms = [record(0).trial.model_dump()]
    (folder / "run.json").write_text(json.dumps({"format": 1, "planned": trials, "arms": arms}))
    return folder


def test_an_unusable_output_names_no_option_of_pytest(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert report(saved(tmp_path / "a", record(1)), "-o", "file") == 2
    message = capsys.readouterr().err
    assert "cannot keep results in file" in message
    assert "--scenario-out" not in message


def test_records_are_judged_again(tmp_path):
    stale = record(1)
    stale.verdict = record(1, "pass").verdict
    assert report(saved(tmp_path / "a", stale)) == 1
    assert [row["outcome"] for row in user.trials(tmp_path / "a")] == ["fail"]
    assert report(saved(tmp_path / "b", record(1, "pass"))) == 0


def test_shards_merge_into_a_run_and_stay_as_they_were(tmp_path):
    a = saved(tmp_path / "a", record(1), record(2, "pass"), record(3, "error"))
    b = saved(tmp_path / "b", record(1), record(2, "error", day=2), record(3), record(4, "pass"))
    before = contents(a, b)
    assert report(a, b) == 1
    [out] = (tmp_path / ".compaction").glob("2*")
    rows = user.trials(out)
    assert [row["outcome"] for row in rows] == ["fail", "pass", "fail", "pass"]
    assert [json.loads((out / row["record"]).read_text())["trial"]["seed"] for row in rows] == [1, 2, 3, 4]
    assert gate.load(out).arms[0].failures.total == 4
    assert contents(a, b) == before


def test_runs_form_a_trend_in_time_order_that_a_rewrite_keeps(tmp_path):
    late, early = saved(tmp_path / "a", record(2, day=9)), saved(tmp_path / "b", record(1, "pass"))
    report(late, early, "-o", "out")
    merged = index(tmp_path / "out")
    assert [point["failures"]["count"] for point in merged["trend"]] == [0, 1]
    report("out")
    assert index(tmp_path / "out") == merged


@pytest.mark.parametrize("change", [{"digest": "v2"}, {"reader": "other/1"}])
def test_what_differs_is_never_pooled_silently(tmp_path, capsys, change):
    old, new = record(1), record(2, "pass", day=2, **change)
    report(saved(tmp_path / "new", new), saved(tmp_path / "old", old), "-o", "out")
    assert [row["seed"] for row in user.trials(tmp_path / "out")] == [2]
    assert "not pooled" in capsys.readouterr().out
    assert "not pooled" in (tmp_path / "out" / "report.html").read_text()
    report(saved(tmp_path / "both", old, new))
    assert "not comparable" in capsys.readouterr().out


def test_a_merge_is_incomplete_only_where_no_shard_has_the_trial(tmp_path):
    a, b, c = (plan(saved(tmp_path / str(seed), record(seed)), 3) for seed in range(3))
    report(a, b, "-o", "part")
    report(a, b, c, "-o", "whole")
    assert "2 of 3 planned" in index(tmp_path / "part")["warnings"][0]
    assert (index(tmp_path / "whole")["planned"], index(tmp_path / "whole")["warnings"]) == (3, [])


@pytest.mark.parametrize(
    "more", [[], ["-o", "out"], ["--reader", "rules"], ["--reader", "rules", "-o", "out"]]
)
def test_a_damaged_record_is_named_and_loses_no_other(tmp_path, capsys, more):
    folder = saved(tmp_path / "a", record(1), record(2))
    (folder / "trials" / "cut.json").write_text('{"format": 1, "tri')
    assert report(folder, *more) == 2
    assert "cut.json:1" in capsys.readouterr().err
    written = index(tmp_path / "out" if "-o" in more else folder)
    assert (len(written["trials"]), written["planned"]) == (2, 3)


def test_many_records_are_judged_in_workers(tmp_path):
    folder = saved(tmp_path / "a", *(record(seed, "pass" if seed % 3 else "fail") for seed in range(210)))
    (folder / "trials" / "empty.json").touch()
    run = user.cli(tmp_path, "report", folder)
    assert (run.status, "empty.json" in run.output, run.shows_our_code()) == (2, True, False)
    assert [row["seed"] for row in user.trials(folder) if row["outcome"] == "fail"] == [*range(0, 210, 3)]


def test_a_new_reading_alters_no_input_and_loses_no_record(tmp_path):
    folder = saved(tmp_path / "a", record(1, "pass", reader="other/1"))
    before = contents(folder)
    assert report(folder, "--reader", "rules", "-o", "out") == 1
    assert contents(folder) == before
    assert report("out") == 1
    assert report(folder, "--reader", "rules") == 1
    assert [*contents(folder / "earlier").values()] == [*before.values()]


def test_an_input_is_refused_as_the_output(tmp_path, capsys):
    a, b = saved(tmp_path / "a", record(1)), saved(tmp_path / "b", record(2))
    before = contents(a, b)
    assert report(a, b, "-o", "b") == 2
    assert "would alter" in capsys.readouterr().err
    assert contents(a, b) == before


def test_the_gates_verdict_stays_only_while_it_fits(tmp_path):
    folder = saved(tmp_path / "a", *map(record, range(5)))
    publish(folder, Results(folder).records(), lambda run: gate.decide(run, baseline=None, max_rate=0.1))
    report(folder)
    assert index(folder)["gate"]["status"] == 1
    report(saved(folder, record(9, "pass")))
    assert index(folder)["gate"] is None
    assert "no longer fits" in index(folder)["warnings"][0]


def test_a_merge_leaves_a_pinned_baseline_alone(tmp_path, capsys):
    report(saved(tmp_path / "a", record(1)))
    assert main(["promote", "a", "pinned"]) == 0
    before = contents(tmp_path / "pinned")
    assert report("a", "-o", "pinned") == 2
    assert "holds a pinned baseline" in capsys.readouterr().err
    assert contents(tmp_path / "pinned") == before


def test_a_run_may_be_named_by_its_records_or_its_report(tmp_path):
    folder = saved(tmp_path / "a", record(1))
    assert report(folder / "trials") == report(folder / "report.json") == report(folder) != 2
