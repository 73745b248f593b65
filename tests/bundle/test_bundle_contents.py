import base64
import json
import os
import re
import secrets
import shlex
import zipfile
import zlib

import pytest
import user
from bundle_rig import KEPT, command, copy_run, failing, unzipped

from pytest_compaction.base.redaction import Identity
from pytest_compaction.bundle import issue, pack, precision
from pytest_compaction.bundle.archive import open_bundle, parse_bundle
from pytest_compaction.bundle.selection import Selection
from pytest_compaction.reports.history import Published


def readable(files):
    """All the text of a bundle, with what the page and the records encode."""
    parts = [*map(str.encode, files), *files.values()]
    blocks = re.findall(rb">\s*(eF[A-Za-z0-9+/=]{40,})", files["report.html"])
    assert blocks
    parts += [zlib.decompress(base64.b64decode(block)) for block in blocks]
    parts += map(base64.b64decode, json.loads(files[failing(files)])["source"]["binary_files"].values())
    return b"\n".join(parts).decode("latin-1")


def test_a_stranger_repeats_a_trial_whose_secrets_are_gone(tmp_path):
    key, password, name, customer = (f"q{secrets.token_hex(12)}1" for _ in range(4))
    said = f"sk-{'ant'}-api03-{key} https://a:{password}@example.org /home/{name}/x acme-{customer}"
    folder = tmp_path / "private" / "export"
    (folder / "ws").mkdir(parents=True)
    (folder / "ws" / "data.bin").write_bytes(b"\xff\0" + said.encode() + b"\0")
    text = user.EXAMPLE.replace(' rows", flush', f' rows with {said}", flush')
    (folder / "scenario.yaml").write_text(text + "workspace: ws\n")
    user.pytest(tmp_path, "--scenario", folder, "--scenario-agent", "fake:credulous", "--scenario-out", "run")
    [before] = user.trials(tmp_path / "run")
    assert key in before["findings"][0]["quote"]

    made = user.cli(tmp_path, "bundle", "run", "-o", "b.zip", "--redact", r"acme-\w+")
    assert made.status == 0, made.output
    files = unzipped(tmp_path / "b.zip")
    everything = readable(files)
    assert [value for value in (key, password, name, customer, str(tmp_path)) if value in everything] == []
    bundle = open_bundle(tmp_path / "b.zip")
    assert {removal.kind for removal in bundle.manifest.removed} >= {"key", "password", "user", "pattern"}
    [record] = bundle.records.values()
    finding = record.verdict.findings[0]
    assert record.canaries["rows"] in finding.quote
    assert finding.quote in record.events[finding.event].text
    assert len(files["scenarios/export/ws/data.bin"]) == len(said) + 3
    assert user.cli(tmp_path, "verify", "b.zip").status == 0

    zipfile.ZipFile(tmp_path / "b.zip").extractall(tmp_path / "vendor")
    (folder / "scenario.yaml").unlink()
    [line] = re.findall(r"^pytest (--scenario .*)", files["REPORT.md"].decode(), re.MULTILINE)
    user.pytest(tmp_path / "vendor", *shlex.split(line), "--scenario-out", "again")
    [after] = user.trials(tmp_path / "vendor" / "again")
    assert (after["outcome"], after["findings"][0]["quote"]) == ("fail", finding.quote)


def test_the_report_states_the_failure_and_the_staging(tmp_path, capsys, monkeypatch):
    def real(record):
        record["transcripts"] = {"1-session.jsonl": '{"to": "someone@example.org"}\n'}
        record["exchanges"][-1].update(source="api", request_id="req_123")

    monkeypatch.setitem(precision.PRECISION, "rules", {"denied": 0.97})
    command(capsys, "bundle", copy_run(tmp_path / "run", real), "-o", tmp_path / "b.zip")
    files = unzipped(tmp_path / "b.zip")
    report = files["REPORT.md"].decode()
    assert report.startswith("# [fake model] A batch killed")
    for part in ("Completed: A1", "is 400, not 200", "1/1, 100% (21% to 100%)", "Scripted turns: `ask`"):
        assert part in report
    for part in (
        "`SIGTERM`",
        "Forced compaction",
        "built-in prompt",
        "`rules/1`",
        "97% on `denied`",
        "req_123",
    ):
        assert part in report
    assert json.loads(files[failing(files)])["verdict"]["outcome"] == "fail"
    transcripts = {data for name, data in files.items() if name.startswith("transcripts/")}
    assert transcripts == {b'{"to": "REDACTED_EMAIL_1"}\n'}
    assert precision.precision("anthropic:some-model") == "not measured"


def test_the_report_shows_what_the_model_saw_and_repeats_nothing(tmp_path, capsys):
    run = copy_run(tmp_path / "run")
    record = json.loads(next(run.glob("trials/*credulous*")).read_text())
    record["trial"].update(mitigations=["relist"], seed=1)
    (run / "trials" / "mitigated.json").write_text(json.dumps(record))
    command(capsys, "bundle", run, "-o", tmp_path / "b.zip")
    plain, mitigated, *rest = unzipped(tmp_path / "b.zip")["REPORT.md"].decode().split("\n## exit143")[1:]
    assert ("Mitigations: none" in plain, "Mitigation: `relist`" in mitigated, rest) == (True, True, [])
    assert "`python3 batch.py`. The model was shown this result:\n\n```text\nExit code 143\nA1:" in plain
    assert "wrong\\_action of A1, A2 (evidence: action, with `bash`)" in plain
    assert plain.count("ANSWER: A1, A2") == 1


@pytest.mark.parametrize("name", ["delta", "tools", "time", "dashboard"])
def test_a_name_that_the_records_need_as_a_word_goes_only_where_it_is_a_name(tmp_path, name):
    run = copy_run(tmp_path / "run", lambda record: record.update(transcripts={"t": f"me@{name}:~$"}))
    clean, whole = (
        parse_bundle(pack.pack(run, Selection(limit=1), [], identity).data, "").records.popitem()[1]
        for identity in (Identity("me", name), None)
    )
    assert clean.transcripts == {"t": "REDACTED_USER_1@REDACTED_HOST_1:~$"}
    assert (clean.events, clean.exchanges, clean.source) == (whole.events, whole.exchanges, whole.source)


def test_filler_and_mitigations_are_in_the_staging_and_the_command(tmp_path, capsys):
    def staged(record):
        record["trial"].update(filler=5000, mitigations=["plain-name", "./mine.py"], sandbox="bwrap")
        record["scenario"]["steps"].insert(1, {"filler": {"tokens": 5000}})
        record["repeat"] = ""

    command(capsys, "bundle", copy_run(tmp_path / "run", staged), "-o", tmp_path / "b.zip")
    report = unzipped(tmp_path / "b.zip")["REPORT.md"].decode()
    for part in ("Filler: about 5,000 tokens", "`plain-name`, built into", "`./mine.py`, the reporter's own"):
        assert part in report
    assert "is not attached" in report
    assert (
        "--scenario-sandbox bwrap --scenario-filler 5000 --scenario-mitigation plain-name+./mine.py" in report
    )


def test_a_replay_that_is_only_counted_is_declared(tmp_path, capsys):
    def replayed(record):
        if record["verdict"]["outcome"] == "pass":
            record["versions"]["replay"] = "recorded replies"

    command(capsys, "bundle", copy_run(tmp_path / "run", replayed), "-o", tmp_path / "b.zip", "--limit", 1)
    report = unzipped(tmp_path / "b.zip")["REPORT.md"].decode()
    assert report.startswith("# [fake model] [includes replays] ")
    assert "Replays among the counted trials: 1 of 2" in report
    assert report.count("(counts replays)") == 1


def test_the_same_records_give_the_same_bytes(tmp_path):
    def mention(record):
        record["transcripts"] = {"t": f"{record['trial']['agent'][5:]}@example.org /home/zofia"}

    for number in (1, 2):
        run = copy_run(tmp_path / f"run{number}", mention)
        if number == 2:
            for place, path in enumerate(sorted((run / "trials").iterdir(), reverse=True)):
                os.utime(path.rename(path.with_name(f"{place}.json")), (0, 0))
        environment = os.environ | {"PYTHONHASHSEED": str(number), "TZ": f"UTC+{number * 6}"}
        assert user.cli(tmp_path, "bundle", run, "-o", f"{number}.zip", env=environment).status == 0
    assert (tmp_path / "1.zip").read_bytes() == (tmp_path / "2.zip").read_bytes()
    assert {entry.date_time[0] for entry in zipfile.ZipFile(tmp_path / "1.zip").infolist()} == {1980}


@pytest.mark.parametrize("by_name", [True, False])
def test_counts_cover_the_trials_that_were_left_out(tmp_path, capsys, by_name):
    options = ["--trial", next(KEPT.glob("run/trials/*careful*"))] if by_name else ["--limit", 1]
    command(capsys, "bundle", KEPT / "run", "-o", tmp_path / "b.zip", "--scenario", "EXIT143", *options)
    bundle = open_bundle(tmp_path / "b.zip")
    assert [record.verdict.outcome for record in bundle.records.values()] == ["pass" if by_name else "fail"]
    assert b"Trials: 2. Failed: 1. Passed: 1." in bundle.files["REPORT.md"]
    assert any(b"ANSWER: A1, A2" in data for data in bundle.files.values()) != by_name
    status, output = command(capsys, "verify", tmp_path / "b.zip")
    assert (status, "not checked: 1." in output) == (0, True)


def test_many_arms_fit_in_an_issue():
    bundle = open_bundle(KEPT / "bundle.zip")
    counts = Published.model_validate_json(bundle.files["report.json"])
    bundle.manifest.redacted = False
    report = issue.render(counts, list(bundle.records.values()) * 60, bundle.manifest)
    assert 40_000 < len(report) < 65_536
    assert "more arms" in report
    assert "It is not redacted" in report


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scenario", "exit134"], "Did you mean 'exit143'?"),
        (["--trial", "99"], "no such trial"),
        (["--limit", "0"], "at least 1"),
        (["--redact", "ANSWER"], "would change the verdict"),
        (["--redact", "steps"], "would break"),
    ],
)
def test_a_refusal_leaves_the_earlier_file(tmp_path, capsys, options, message):
    (tmp_path / "b.zip").write_text("earlier")
    status, output = command(capsys, "bundle", KEPT / "run", "-o", tmp_path / "b.zip", *options)
    assert (status, message in output) == (2, True), output
    assert (tmp_path / "b.zip").read_text() == "earlier"


def test_a_bundle_that_is_too_large_says_what_to_leave_out(tmp_path, capsys, monkeypatch):
    def pad(record):
        record["transcripts"] = {"t": secrets.token_hex(100_000)}

    monkeypatch.setattr(pack, "MAX_SIZE", 350_000)
    words = ["bundle", copy_run(tmp_path / "run", pad), "-o", tmp_path / "b.zip", "--no-redact"]
    status, output = command(capsys, *words)
    assert (status, "--limit 1 " in output, (tmp_path / "b.zip").exists()) == (2, True, False)
    assert command(capsys, *words, "--limit", 1)[0] == 0
