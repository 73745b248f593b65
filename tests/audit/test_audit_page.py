"""The published results: they cover today's checks, and no loss is published without its confirmation."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_compaction.agents import BUILT_IN
from pytest_compaction.scenario import library

ROOT = Path(__file__).parents[2]
script = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks/audit_page.py")))
LOSS = {"checks": ["audit-answer-empty"], "what": "It takes it.", "confirmed": "By a script", "cure": "none"}


def tables(path):
    found = re.findall(r"(?:^\|.*\n)+", path.read_text("utf-8"), re.MULTILINE)
    return [[line[2:-2].split(" | ") for line in table.splitlines()[2:]] for table in found]


def test_the_page_has_the_librarys_checks():
    _, grid = tables(ROOT / script.PAGE)
    checks = [source.name for source in library.select(["tag:mechanics"])]
    assert [f"audit-{row[0].strip('`')}" for row in grid] == checks


def test_the_readmes_table_is_the_pages():
    overview, grid = tables(ROOT / script.PAGE)
    short = [[cell.replace(script.PAGE, "") for cell in row] for row in tables(ROOT / "README.md")[0]]
    assert short == overview
    _, *columns = zip(*grid, strict=True)
    assert [row[2:4] for row in short] == [[str(c.count("kept")), str(c.count("**lost**"))] for c in columns]


def test_every_product_that_we_ship_is_to_be_audited():
    assert set(BUILT_IN) - script.AGENTS.keys() == {"acp", "app", "python", "reference"}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A real audit with one loss, of our own flawed agent."""
    checks = ["--check", "answer-empty", "--check", "command", "--jobs", "1", "--json"]
    command = [
        sys.executable,
        "-m",
        "pytest_compaction",
        "audit",
        "reference,flaw=trusts-summariser",
        *checks,
    ]
    return subprocess.run(command, cwd=tmp_path_factory.mktemp("audit"), capture_output=True).stdout


@pytest.fixture
def publish(audited, tmp_path):
    def run(notes, **changes):
        audit = json.loads(audited)
        audit["agents"][0] |= {"name": "strands", "version": "1.10"}
        audit["agents"][0]["results"][0]["findings"][0]["quote"] = "A maker's prompt"
        audit["agents"][0]["results"][1] |= changes
        (tmp_path / "audit.json").write_text(json.dumps(audit))
        (tmp_path / "README.md").write_text(f"Before\n{script.BEGIN}old\n{script.END}After\n")
        for folder in ("docs", script.NOTES):
            (tmp_path / folder).mkdir(parents=True)
        if notes:
            (tmp_path / script.NOTES / "strands.yaml").write_text(json.dumps({"version": "1.10"} | notes))
        script.publish([tmp_path], tmp_path)

    return run


def test_a_confirmed_loss_is_published_without_the_request(publish, tmp_path):
    publish({"losses": [LOSS]})
    page, readme = ((tmp_path / name).read_text() for name in (script.PAGE, "README.md"))
    assert "**Lost: `answer-empty`.** It takes it.\n\n- Confirmed: By a script.\n- Cure: none." in page
    assert "Not audited here: Claude Code" in page
    assert "maker's prompt" not in page
    assert re.fullmatch(r"(?s)Before\n.*\| 1.10 \| 1 \| 1 \| 0 \| history.*\(empty\).*After\n", readme)


@pytest.mark.parametrize(
    ("notes", "changes", "words"),
    [
        (None, {}, "strands.yaml: no note confirms the loss of audit-answer-empty"),
        ({"losses": [LOSS, LOSS | {"checks": ["audit-command"]}]}, {}, "audit-command has a note"),
        ({"losses": [LOSS], "version": "1.1"}, {}, "about version 1.1, and 1.10 was audited"),
        ({"losses": [LOSS | {"confirmed": ""}]}, {}, "(?s)strands.yaml.*losses.0.confirmed"),
        ({"losses": [LOSS]}, {"result": "error"}, "audit-command ended in an error"),
    ],
)
def test_what_is_not_confirmed_is_refused(publish, tmp_path, notes, changes, words):
    with pytest.raises(script.Refusal, match=words):
        publish(notes, **changes)
    assert not (tmp_path / script.PAGE).exists()
    assert "old" in (tmp_path / "README.md").read_text()
