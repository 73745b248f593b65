"""A format-1 bundle under a later release, whose judge or whose fields have moved on."""

import json
import shutil
from pathlib import Path

import pytest
import user

KEPT = Path(__file__).parent / "format-1" / "bundle.zip"
NEWER = "import pytest_compaction.judge as judge\njudge.JUDGE_VERSION += 1\n"
OLDER = "import pytest_compaction.judge as judge\njudge.JUDGE_VERSION = 0\n"
ACQUITS = """
from pytest_compaction.record.trial import Verdict
judge.judge = lambda record: Verdict(outcome="inconclusive", reason="unclear", explanation="In doubt.")
"""
# Each new field is filled in by the later release, and its judge goes by the summary's.
NEW_FIELDS = """
from pydantic.fields import FieldInfo
from pytest_compaction.record import events, trial
from pytest_compaction.reports.report_json import Report, Row

for model in (events.Summary, trial.Finding, Row):
    model.model_fields["later"] = FieldInfo(annotation=str, default="")
for model in (events.Summary, trial.Finding, trial.Verdict, trial.Record, Row, Report):
    model.model_rebuild(force=True)

def judge_later(record, before=judge.judge):
    verdict = before(record)
    verdict.findings = [finding.model_copy(update={"later": "model"}) for finding in verdict.findings]
    if any(event.later for event in record.events if event.type == "summary"):
        verdict.findings += [f.model_copy(update={"fact": "new evidence"}) for f in verdict.findings[:1]]
    return verdict

judge.judge = judge_later
import pytest_compaction.runner as runner

def run_later(source, trial, reader, save, *more, before=runner.run_trial):
    def noting(record):
        noted = [e.model_copy(update={"later": "x"}) if e.type == "summary" else e for e in record.events]
        record = record.model_copy(update={"events": noted})
        record.verdict = judge_later(record)
        save(record)
    return before(source, trial, reader, noting, *more)

runner.run_trial = run_later
"""


@pytest.fixture
def release(tmp_path):
    """Runs a command on the kept bundle, after `changes` have made this release another one."""
    shutil.copy(KEPT, tmp_path)

    def run(changes, command, *options):
        start = "from pytest_compaction.cli import main\nraise SystemExit(main())\n"
        (tmp_path / "later.py").write_text(f"{changes}\n{start}")
        return user.finish(user.start(tmp_path, "later", command, "bundle.zip", *options))

    return run


@pytest.mark.parametrize("changes", ["", NEWER + NEW_FIELDS], ids=["today", "new fields"])
def test_it_verifies_and_replays(release, tmp_path, changes):
    verified = release(changes, "verify")
    assert (verified.status, "EDITED" in verified.output) == (0, False), verified.output
    replayed = release(changes, "replay", "--sandbox", "local", "--out", "out")
    assert (replayed.status, "agree with the bundle: 1 of 1" in replayed.output) == (0, True), replayed.output
    (kept,) = (tmp_path / "out" / "trials").iterdir()
    facts = [finding["fact"] for finding in json.loads(kept.read_text())["verdict"]["findings"]]
    assert ("new evidence" in facts) == bool(changes)


def test_verify_shows_a_corrected_verdict(release):
    run = release(NEWER + ACQUITS, "verify")
    assert run.status == 0, run.output
    assert ": inconclusive (fake), corrected from fail\n  In doubt." in run.output
    assert "Verdicts that this judge changes: 2." in run.output
    assert "agent said" not in run.output


def test_an_older_judge_corrects_nothing(release):
    run = release(OLDER + ACQUITS, "verify")
    assert (run.status, "judge differs" in run.output, "corrected" in run.output) == (1, True, False)


def test_replay_judges_both_sides_with_todays_judge(release):
    run = release(NEWER + ACQUITS, "replay", "--sandbox", "local")
    assert run.status == 0, run.output
    assert "The bundle says fail. This judge gives its record inconclusive" in run.output
    assert "agree with the bundle: 1 of 1" in run.output
