"""Files that an earlier release wrote. They are never made again: a new format gets a folder of its own."""

import shutil
from pathlib import Path

import user

from pytest_compaction.bundle.archive import open_bundle
from pytest_compaction.bundle.check import check

KEPT = Path(__file__).parent / "format-1"


def test_the_records_are_judged_as_they_were(tmp_path):
    run = shutil.copytree(KEPT / "run", tmp_path / "run")
    (run / "report.json").unlink()
    assert user.cli(tmp_path, "report", run).status == 1
    assert [row["outcome"] for row in user.trials(run)] == ["pass", "fail"]


def test_the_report_serves_as_a_baseline(tmp_path):
    shutil.copy(KEPT / "run" / "report.json", tmp_path)
    promoted = user.cli(tmp_path, "promote", "report.json", "baseline")
    assert promoted.status == 0, promoted.output
    assert "1/1" in promoted.output


def test_the_bundle_opens_and_shows_no_edit():
    bundle = open_bundle(KEPT / "bundle.zip")
    assert [record.verdict.outcome for record in bundle.records.values()] == ["fail", "pass"]
    assert check(bundle).edits == [], "If the judge has changed, raise JUDGE_VERSION."
