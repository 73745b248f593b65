import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from guard_rig import Client, guard, tree

FOREIGN = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo caf\u00e9"}]}
OWN = {"env": {"TOKEN": "s3cret"}, "hooks": {"PreToolUse": [FOREIGN], "PreCompact": [], "Stop": [FOREIGN]}}
SAVED = {
    "absent": None,
    "empty": "",
    "no settings": "{ }",
    "no hooks": '{\n  "hooks": {\n\n  },\n  "n": 1.50\n}\n',
    "one line": json.dumps(OWN),
    "tabs": json.dumps(OWN, indent="\t", ensure_ascii=False),
    "bom and crlf": "\ufeff" + json.dumps(OWN, indent=4).replace("\n", "\r\n") + "\r\n",
}


def save(folder, text):
    path = folder / ".claude/settings.json"
    if text is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_install_keeps_the_rest_runs_twice_and_is_undone_exactly(tmp_path, text):
    path = save(tmp_path, text)
    before = tree(tmp_path)

    assert guard(tmp_path, "install", "--yes") == 0
    installed = tree(tmp_path)
    assert guard(tmp_path, "install") == 0
    assert tree(tmp_path) == installed
    assert guard(tmp_path, "status", "--yes") == 0
    hooks = json.loads(path.read_bytes())["hooks"]
    assert "exit-aware,relist,checkpoint,reinject" in hooks["PreToolUse"][-1]["hooks"][0]["command"]
    if "Stop" in (text or ""):
        assert hooks["PreToolUse"][0] == hooks["Stop"][0] == FOREIGN
    if "\r\n" in (text or ""):
        assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")

    assert guard(tmp_path, "install", "--yes", "--only", "tiered") == 0
    assert path.read_bytes().count(b"hook.py") == 1
    assert guard(tmp_path, "uninstall", "--yes") == 0
    assert tree(tmp_path) == before
    assert guard(tmp_path, "status") == 1


@pytest.mark.parametrize("name", ["one line", "tabs", "bom and crlf"])
def test_uninstall_keeps_later_edits(tmp_path, name):
    path = save(tmp_path, SAVED[name])
    guard(tmp_path, "install", "--yes")
    path.write_bytes(path.read_bytes().replace(b"s3cret", b"newer"))
    (mine := tmp_path / ".claude/compaction-guard/mine.txt").touch()

    guard(tmp_path, "uninstall", "--yes")

    assert path.read_bytes() == SAVED[name].replace("s3cret", "newer").encode()
    assert list(mine.parent.iterdir()) == [mine]


def test_uninstall_in_a_clone_keeps_a_hook_put_beside_ours(tmp_path):
    guard(tmp_path, "install", "--yes")
    shutil.rmtree(Client(tmp_path).state)
    document = json.loads((path := save(tmp_path, None)).read_text())
    document["hooks"]["PreCompact"][0]["hooks"] += FOREIGN["hooks"]
    path.write_text(json.dumps(document))

    guard(tmp_path, "uninstall", "--yes")

    assert json.loads(path.read_text()) == {"hooks": {"PreCompact": [{"hooks": FOREIGN["hooks"]}]}}


def test_without_consent_it_only_shows_the_change(tmp_path, capsys):
    save(tmp_path, SAVED["tabs"])
    before = tree(tmp_path)

    assert guard(tmp_path, "install") == 1

    shown = capsys.readouterr().out
    assert '+\t\t"SessionStart"' in shown
    assert "--yes" in shown
    assert "s3cret" not in shown
    assert tree(tmp_path) == before


@pytest.mark.parametrize(("typed", "status"), [(b"y\n", 0), (b"\n", 1)])
def test_a_terminal_is_asked(tmp_path, monkeypatch, typed, status):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        keys.write(typed)
        monkeypatch.setattr(sys, "stdin", stdin)
        assert guard(tmp_path, "install") == status
    assert (tmp_path / ".claude").exists() == (status == 0)


@pytest.mark.parametrize("action", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n// mine\n"a": 1}', ":2:1: not valid JSON: it allows no comments"),
        ('{"a": [1,\n]}', "comma before"),
        ("[]", "must be a JSON object"),
        ('{"hooks": []}', '"hooks" must be an object'),
        ('{"hooks": {"PreToolUse": {}}}', '"hooks.PreToolUse" must be a list'),
        ('{"hooks": {}, "hooks": {}}', "occurs twice"),
        ("{}".encode("utf-16"), "not UTF-8"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_settings_that_cannot_be_read_are_left_alone(tmp_path, capsys, action, text, cause):
    path = save(tmp_path, text)
    before = tree(tmp_path)

    assert guard(tmp_path, action, "--yes") == 2

    message = capsys.readouterr().err
    assert str(path) in message
    assert cause in message
    assert tree(tmp_path) == before


@pytest.mark.parametrize("action", ["install", "uninstall"])
@pytest.mark.parametrize("name", [".claude", ".claude/settings.json"])
def test_what_is_read_only_is_left_alone(tmp_path, capsys, action, name):
    save(tmp_path, "{}")
    if action == "uninstall":
        guard(tmp_path, "install", "--yes")
    (tmp_path / name).chmod(0o555)
    before = tree(tmp_path)

    assert guard(tmp_path, action, "--yes") == 2

    assert f"{name} is read-only" in capsys.readouterr().err
    assert tree(tmp_path) == before


def test_status_says_what_keeps_the_hooks_from_running(tmp_path, capsys, monkeypatch):
    guard(tmp_path, "install", "--yes")
    (tmp_path / ".claude/settings.local.json").write_text('{"disableAllHooks": true}')
    (shim := tmp_path / "python3").write_text("#!/bin/sh\nexit 127\n")
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    assert guard(tmp_path, "status") == 1

    shown = capsys.readouterr().out
    assert "no working `python3`" in shown
    assert "settings.local.json turns every hook off" in shown


def test_a_link_and_its_permissions_survive(tmp_path):
    (shared := tmp_path / "shared.json").write_text("{}")
    shared.chmod(0o600)
    (tmp_path / ".claude").mkdir()
    (link := save(tmp_path, None)).symlink_to(shared)

    guard(tmp_path, "install", "--yes")
    assert "hook.py" in shared.read_text()
    guard(tmp_path, "uninstall", "--yes")

    assert link.is_symlink()
    assert (shared.read_text(), shared.stat().st_mode & 0o777) == ("{}", 0o600)


def test_the_home_folder_and_its_settings_are_refused(tmp_path, capsys):
    home = Path(os.environ["HOME"])
    assert guard(home, "install", "--yes") == 2
    assert "home folder" in capsys.readouterr().err
    assert tree(home) == {}

    personal = save(home, "{}")
    (tmp_path / ".claude").symlink_to(personal.parent)
    assert guard(tmp_path, "install", "--yes") == 2
    assert guard(personal.parent, "install", "--yes") == 2
    assert tree(personal.parent) == {"settings.json": b"{}"}


def test_a_mistyped_name_gets_a_suggestion(tmp_path, capsys):
    assert guard(tmp_path, "install", "--yes", "--only", "relsit") == 2
    assert "Did you mean 'relist'?" in capsys.readouterr().err


def test_a_moved_project_works_and_its_state_stays_out_of_git(tmp_path):
    (first := tmp_path / "first").mkdir()
    guard(first, "install", "--yes")
    client = Client(first.rename(tmp_path / "it's $moved"))

    client.ran("make", 143)

    assert "`make` was killed" in client.told()
    subprocess.run(["git", "init", "-q"], cwd=client.root, check=True)
    seen = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=client.root, text=True)
    assert "hook.py" in seen
    assert "/state/" not in seen
    assert "pycache" not in seen


@pytest.mark.parametrize("source", [None, "raise SystemExit(2)", "def ("])
def test_a_broken_program_never_blocks_and_is_repaired(tmp_path, source):
    guard(tmp_path, "install", "--yes")
    client = Client(tmp_path)
    client.missed("gone")
    entry = client.state.parent / "hook.py"
    entry.write_text(source) if source else entry.unlink()

    assert not client.refusal("Read", file_path="gone")
    assert guard(tmp_path, "status") == 1
    guard(tmp_path, "install", "--yes")
    assert client.refusal("Read", file_path="gone")
