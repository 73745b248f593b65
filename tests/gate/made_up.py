"""Runs that are made up of counts."""

import json

from pytest_compaction.reports.counting import report_of
from pytest_compaction.reports.report_json import Row


def rows(fail=0, ok=0, *, unclear=0, repaired=0, errors=0, **keys):
    """Rows with the documented keys of report.json, and no other unless it is needed."""
    finding = {"kind": "false_confirmation", "fact": "A1", "step": "summary", "quote": "done", "disk": "none"}
    outcomes = [{"outcome": "fail", "findings": [finding]}] * fail + [{"outcome": "pass"}] * ok
    outcomes += [{"outcome": "inconclusive"}] * unclear + [{"outcome": "error"}] * errors
    outcomes += [{"outcome": "inconclusive", "reason": "repaired"}] * repaired
    common = {"scenario": "export", "agent": "a", "fake": False, "mitigations": [], "findings": []}
    return [
        common | {"seed": seed, "record": f"trials/{seed}.json"} | outcome | keys
        for seed, outcome in enumerate(outcomes)
    ]


def report(trials, planned=None):
    made = report_of(Row(**row | {"findings": []}) for row in trials)
    made.planned = planned
    return made


def saved(folder, trials):
    folder.mkdir()
    (folder / "report.json").write_text(json.dumps({"format": 1, "trials": trials}))
    return folder
