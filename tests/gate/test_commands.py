import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import user
from made_up import rows, saved
from needs import unmet

from pytest_compaction.cli import main


@pytest.fixture(autouse=True)
def _runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "good", rows(5, 45))
    saved(tmp_path / "bad", rows(25, 25))


def test_compare_prints_json_for_folders_and_files(tmp_path):
    run = user.cli(tmp_path, "compare", "good", "bad/report.json", "--json")
    [comparison] = json.loads(run.output)["comparisons"]
    assert (run.status, comparison["verdict"], comparison["new"]["count"]) == (1, "worse", 25)


def test_alpha_and_rise(capsys):
    assert main(["compare", "good", "bad", "--alpha", "1e-9", "--rise", "0.4"]) == 0
    assert "a rise of 40 points" in capsys.readouterr().out


def test_two_agents_of_one_run():
    saved(Path("both"), rows(5, 45) + rows(25, 25, agent="b"))
    assert main(["compare", "both", "--agents", "a", "b"]) == 1
    assert main(["compare", "both", "--agents", "b", "a"]) == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare gone good", "gone/report.json is missing"),
        ("compare good", "name two runs"),
        ("compare good --agents a a", "name two runs"),
        ("compare good --agents a z", "no agent 'z'"),
        ("compare good bad --alpha nan", "--alpha nan"),
        ("compare good bad --rise 20", "--rise 20"),
        ("promote gone pinned", "is missing"),
    ],
)
def test_bad_arguments(command, message, capsys):
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 1}', '{"format": 2, "trials": []}', '{"format": 1, "trials": [{}]}']
)
def test_a_damaged_report_is_named(text, capsys):
    Path("good/report.json").write_text(text)
    assert main(["compare", "good", "bad"]) == 2
    assert "good/report.json" in capsys.readouterr().err


def test_a_baseline_stays_until_the_next_promotion_and_is_then_kept():
    good = Path("good/report.json").read_bytes()
    assert main(["promote", "good", "pinned"]) == 0
    shutil.rmtree("good")
    assert [main(["compare", "pinned", "bad"]) for _ in range(2)] == [1, 1]
    assert [main(["promote", "bad", "pinned"]) for _ in range(2)] == [0, 0]
    assert main(["compare", "pinned", "bad"]) == 0
    assert [path.read_bytes() for path in Path("pinned/earlier").glob("*/report.json")] == [good]


def test_a_refused_promotion_changes_nothing(capsys):
    before = Path("good/report.json").read_bytes()
    saved(Path("hollow"), rows(unclear=2, repaired=2, errors=2))
    assert main(["promote", "hollow", "good"]) == 2
    assert "no trial is conclusive" in capsys.readouterr().err
    Path("good/trials").mkdir()
    assert main(["promote", "bad", "good"]) == 2
    assert Path("good/report.json").read_bytes() == before


def test_a_promotion_replaces_no_file_but_a_baseline(capsys):
    Path("package.json").write_text("{}")
    assert main(["promote", "good", "package.json"]) == 2
    assert "no baseline" in capsys.readouterr().err
    assert Path("package.json").read_text() == "{}"
    assert [main(["promote", run, "pinned.json"]) for run in ("good", "bad")] == [0, 0]


def test_loading_a_baseline_imports_no_statistics():
    code = (
        "import sys, pathlib, pytest_compaction.gate as g; g.load(pathlib.Path('good')); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "statsmodels"} & set(modules)


def test_actionlint_accepts_the_workflow():
    if not (actionlint := shutil.which("actionlint")):
        unmet("actionlint is not on the PATH.")
    workflow = Path(__file__).parents[2] / "examples" / "nightly.yml"
    run = subprocess.run([actionlint, workflow], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
