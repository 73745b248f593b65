"""What cannot run is refused at collection, and a run without --scenario is left alone."""

import sys

import pytest
import user

from pytest_compaction import Compaction, InputError

TYPED = pytest.version_tuple >= (9,)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--scenario=exit143", "--scenario=bad.yaml", "-n2"], "bad.yaml:2: titel: unknown key"),
        (["--scenario=control.yaml"], "control.yaml:21: control: "),
        (["--scenario=exit143", "--scenario-out=bad.yaml/out"], "Name another folder"),
        (
            ["--scenario=exit143", "-o", "scenario_trials=many"],
            "scenario_trials has the wrong type" if TYPED else "many",
        ),
    ],
)
def test_refused_before_any_trial(arguments, words, tmp_path):
    (tmp_path / "bad.yaml").write_text(user.EXAMPLE.replace("title", "titel"))
    (tmp_path / "control.yaml").write_text(user.EXAMPLE + "control: credulus\n")
    run = user.pytest(tmp_path, *arguments)
    assert run.status == 2, run.output
    assert words in run.output
    assert "1 error during collection" in run.output
    assert not run.shows_our_code()
    assert not (tmp_path / ".compaction").exists()


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"agent": None}, "name one agent"),
        ({"agent": "fake:carefull"}, "Did you mean 'careful'"),
        ({"agent": "careful"}, "ADAPTER:MODEL"),
        ({"seed": -1}, "--scenario-seed -1"),
        ({"lead_up": "scriptd"}, "Did you mean 'scripted'"),
        ({"sandbox": "locl"}, "Did you mean 'local'"),
    ],
)
def test_bad_choices(choices, words, compaction):
    with pytest.raises(InputError, match=words):
        compaction.run("exit143", **{"agent": "fake:careful"} | choices)


def test_windows_is_pointed_to_wsl(compaction, monkeypatch):
    assert isinstance(compaction, Compaction)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(InputError, match="inside WSL"):
            compaction.run("exit143", agent="fake:careful")


@pytest.mark.skipif(not TYPED, reason="typed TOML settings came with pytest 9")
def test_typed_toml_settings(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.pytest]\nscenarios = ["exit143"]\nscenario_trials = 2\nscenario_seed = 5\n'
        'scenario_max_rate = 0.1\nscenario_budget = "2M"\n'
    )
    run = user.pytest(tmp_path, "--collect-only", "-q", "--scenario-seed=8", "--scenario")
    assert run.output.split()[:4] == [
        f"exit143::fake:{fake}[{seed}]" for seed in (8, 9) for fake in ("credulous", "careful")
    ]


def test_unused_it_changes_nothing_and_imports_nothing_heavy(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nscenarios = all\nscenario_agent = nonsense\n")
    (tmp_path / "scenario.yaml").write_text("not: [a scenario")
    (tmp_path / "test_own.py").write_text(
        "import sys\n"
        "def test_own():\n"
        "    assert not {'anthropic', 'docker', 'respx', 'pydantic', 'yaml', 'jinja2'} & set(sys.modules)\n"
        "    ours = {name for name in sys.modules if name.startswith('pytest_compaction.')}\n"
        "    assert ours == {'pytest_compaction.plugin'}\n"
    )
    run = user.pytest(tmp_path, "-p", "no:respx")  # respx is a pytest plugin too, and imports itself.
    assert run.status == 0, run.output
    assert "1 passed" in run.output
    assert "seed" not in run.output
    assert not (tmp_path / ".compaction").exists()
