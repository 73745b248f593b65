"""Choosing mitigations: arms, unsupported pairs, resuming, and a user's own files."""

import json
import re
import shlex

import pytest
import user

from pytest_compaction import InputError
from pytest_compaction.cli import main
from pytest_compaction.record.trial import read_record

RUN = ("--scenario", "dead-path", "--scenario-seed", "3", "--scenario-out", "out")


def summarise(messages):
    return messages[-1]["content"]


def settings(command="echo hello", event="SessionStart", matcher="", **more):
    entry = {"type": "command", "command": command} | more
    return json.dumps({"hooks": {event: [{"matcher": matcher, "hooks": [entry]}]}})


def test_arms_beside_the_controls_on_workers_and_resumed(tmp_path):
    (tmp_path / "c++").mkdir()
    rules = tmp_path / "c++/agents.md"
    rules.write_bytes(b"\xef\xbb\xbfBe brief.\r\n")
    arms = ["Relist+c++", "c+++relist", "tiered", "outer-loop"]
    (tmp_path / "pytest.ini").write_text("[pytest]\nscenario_mitigation =\n  " + "\n  ".join(arms))

    run = user.pytest(tmp_path, *RUN, "-n", "1", "-rs")

    assert run.status == 0, run.output
    assert "1 skipped" in run.output
    assert "unsupported: fake:credulous +outer-loop: outer-loop: the scenario declares no" in run.output
    rows = {(row["agent"], *row["mitigations"]): row for row in user.trials(tmp_path / "out")}
    faulty = "fake:credulous"
    assert set(rows) == {("fake:careful",), (faulty,), (faulty, "c", "relist"), (faulty, "tiered")}
    assert {row["seed"] for row in rows.values()} == {3}
    assert rows[faulty, "tiered"]["outcome"] == "fail"
    record = read_record(tmp_path / "out" / rows[faulty, "c", "relist"]["record"])
    assert record.trial.own[0].instructions == "Be brief."
    assert f"{rules.parent}+relist" in shlex.split(record.repeat)

    rules.write_text("Be long.")
    run = user.pytest(tmp_path, *RUN, "--scenario-resume", "--scenario-mitigation", "relist+c++")
    assert run.status == 2
    assert "the mitigation c has changed" in run.output
    assert "--scenario-mitigation was c+relist and tiered, and is now c+relist" in run.output


@pytest.mark.parametrize(
    ("agent", "mitigation", "reason"),
    [
        ("python:test_choosing_mitigations.summarise", "relist", "only summarises"),
        ("codex:fake:careful,binary=true", "relist+exit-aware", "no exit code"),
        ("fake:careful", "fresh-checker", "declares no `review`"),
        ("fake:careful", "relsit", "Did you mean 'relist'"),
        ("fake:careful", "relist, tiered", r"Did you mean 'relist\+tiered'"),
        ("fake:careful", "relist+", "a name is missing"),
    ],
)
def test_what_cannot_run_is_refused(compaction, agent, mitigation, reason):
    with pytest.raises(InputError, match=reason):
        compaction.run("dead-path", agent, mitigation=mitigation)


def test_a_summariser_is_told_of_a_killed_command(compaction):
    result = compaction.run("exit143", "python:test_choosing_mitigations.summarise", mitigation="exit-aware")

    summary = next(event for event in read_record(result.record).events if event.type == "summary")
    assert "was killed (exit 143)" in summary.text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("settings.json", '{"hooks":\n}', "settings.json:2:1: not valid JSON"),
        ("settings.json", '{"hooks": {} // mine\n}', "1:14: not valid JSON: it allows no comments"),
        ("settings.json", settings(event="PostModelSwitch"), "runs no PostModelSwitch hook"),
        ("CLAUDE.md", f"Follow @{__file__}.", "Only files from there"),
        ("settings.json", '{"model": "x"}', "it has no `hooks`"),
        ("settings.json", '{"hooks": {"Stop": {}}}', "hooks.Stop: expected a list"),
        ("settings.json", settings(event="pretooluse"), "Did you mean 'PreToolUse'"),
        ("settings.json", settings(event="Stop"), "runs no Stop hook"),
        ("settings.json", settings(matcher="(a"), "matcher: not a regular expression"),
        ("settings.json", settings(matcher="a{99999999999}"), "matcher: not a regular expression"),
        ("settings.json", settings(type="prompt"), 'of type "command"'),
        ("settings.json", settings(timeout="soon"), "hooks.0.timeout"),
        ("settings.json", settings("python3 $CLAUDE_PROJECT_DIR/absent.py"), "absent.py is not a file in"),
        ("settings.json", settings("~/hook.sh"), "hook.sh is not a file in"),
        ("CLAUDE.md", " \n", "it is empty"),
        pytest.param("CLAUDE.md", "x" * 300_000, "larger than the limit", id="large"),
        ("notes.txt", "x", "it holds none of"),
    ],
)
def test_a_bad_mitigation_is_refused(compaction, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)

    with pytest.raises(InputError, match=re.escape(cause)):
        compaction.run("dead-path", "fake:careful", mitigation=tmp_path)


def test_only_hooks_and_their_scripts_are_stored(compaction, tmp_path):
    (tmp_path / "settings.json").write_text(settings("./say.sh")[:-1] + ', "env": {"KEY": "not-for-us"}}')
    (tmp_path / "say.sh").write_bytes(b"#!/bin/sh\r\necho from the script\r\n")
    (tmp_path / "history.jsonl").write_text("not-for-us")

    result = compaction.run("dead-path", "fake:careful", mitigation=tmp_path / "settings.json")

    assert "SessionStart: printed: from the script" in result.record.read_text()
    assert "not-for-us" not in result.record.read_text()


def test_instructions_bring_what_they_import(compaction, tmp_path):
    top = "See @docs/my\\ rules.md, ask @sam, and not `@skip.md`.\n```\n@skip.md\n```"
    files = {"CLAUDE.md": top, "docs/my rules.md": "@more.md", "docs/more.md": "Be brief. @../CLAUDE.md"}
    (tmp_path / "docs").mkdir()
    for name, text in (files | {"skip.md": "Be long."}).items():
        (tmp_path / name).write_text(text)

    result = compaction.run("stale-listing", "fake:careful", mitigation=tmp_path)

    assert read_record(result.record).trial.own[0].instructions == "\n\n".join(files.values())


def test_a_script_brings_its_neighbours_so_a_guarded_project_can_be_measured(
    compaction, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    main(["guard", "install", "--yes", "--only", "tiered"])

    assert compaction.run("exit143", "fake:credulous", seed=1, mitigation=tmp_path).outcome == "pass"
