"""Runs a recorded trial again, on its recorded replies or against a live agent."""

from contextlib import suppress

from pytest_compaction.bundle.replay.readings import StoredReader
from pytest_compaction.bundle.replay.recording import Recording
from pytest_compaction.bundle.replay.trust import seconds_for
from pytest_compaction.record.trial import Record, Trial
from pytest_compaction.reports.folder import Results
from pytest_compaction.runner import blank_record, run_trial
from pytest_compaction.runner.readers import make_reader
from pytest_compaction.runner.time_limit import Expired, time_limit


def run_again(recorded: Record, trial: Trial, *, live: bool, repeat: str, results: Results | None) -> Record:
    record = blank_record(recorded.source, trial, repeat)
    stored = StoredReader(recorded)

    def save(latest: Record) -> None:
        nonlocal record
        record, stored.cwd = latest, latest.cwd
        if not live:
            latest.versions["replay"] = f"the recorded replies of {recorded.trial.name}; no model was called"
        if results:
            results.save(latest)

    with suppress(Expired), time_limit(seconds_for(recorded)):
        if live:
            run_trial(recorded.source, trial, make_reader(), save, repeat)
        else:
            run_trial(recorded.source, trial, stored, save, repeat, Recording(recorded).backend)
    save(record)  # The alarm may have cut the last save short.
    return record
