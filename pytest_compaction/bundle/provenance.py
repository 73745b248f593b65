"""What in a trial is not what it seems to be: replies that were replayed, or code that is not ours."""

import re
from collections.abc import Sequence

from pytest_compaction.record.trial import Record
from pytest_compaction.reports.report_json import Row

REPLAY_NOTICE = "This is a replay of recorded replies. No model was called, so it is no new trial of one."
_BUILT_IN = re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*")


def replayed(trial: Record | Row) -> bool:
    return "replay" in trial.versions


def replay_warnings(rows: Sequence[Row]) -> list[str]:
    """Of all the rows, since a trial that was left out still counts towards a rate."""
    count = sum(map(replayed, rows))
    warning = (
        f"Replays among the counted trials: {count:,} of {len(rows):,}. They repeat recorded replies and "
        "call no model, so a rate that counts them does not measure one."
    )
    return [warning] * bool(count)


def own_mitigations(record: Record) -> list[str]:
    """Those that bring their own content, whatever their names, and those named like a path or module."""
    trial = record.trial
    stored = [own.name for own in trial.own]
    return stored + [name for name in trial.mitigations if not _BUILT_IN.fullmatch(name)]
