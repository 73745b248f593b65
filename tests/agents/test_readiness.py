"""What this machine can run: `doctor`, the default sandbox, and a binary that is not installed."""

import argparse
import re

import pytest
import user
from mock_api import KEY, reply
from needs import need_sandbox

from pytest_compaction import agents, sandboxes
from pytest_compaction.agents import binary
from pytest_compaction.base.errors import InputError
from pytest_compaction.cli import doctor
from pytest_compaction.record.trial import read_record


@pytest.fixture
def unusable(monkeypatch):
    """The names of the sandboxes that are to seem broken."""
    names, real = set(), sandboxes.problem
    monkeypatch.setattr(
        sandboxes, "problem", lambda name, image=None: f"Mend {name}." if name in names else real(name)
    )
    return names


def test_doctor_says_how_to_fix_things_and_prints_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    ran = user.cli(tmp_path, "doctor")
    assert ran.status == 0
    for row in ("ok +local", r"no +docker +\w", "ok +anthropic", "ok +ANTHROPIC_API_KEY +set"):
        assert re.search(row, ran.output), ran.output
    assert re.search("no +OPENAI_API_KEY +not set. Export it", ran.output)
    assert "tokens" in ran.output
    assert all(re.search(f"(ok|no)  {name} +\\w", ran.output) for name in agents.BUILT_IN)
    assert KEY[-12:] not in ran.output


def test_doctor_gives_a_programs_version_or_its_install_command(tmp_path, monkeypatch, capsys, unusable):
    unusable.update(sandboxes.NAMES)
    files = {
        "pyvenv.cfg": "",
        "bin/vibe-acp": "",
        "lib/python3.12/site-packages/mistral_vibe-9.8.dist-info/METADATA": "Version: 9.8\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    doctor.run(argparse.Namespace(image=None))
    output = capsys.readouterr().out
    assert re.search("ok  vibe +mistral-vibe 9.8", output)
    assert re.search("no  hermes +hermes is not on the PATH. Run `uv tool install .*hermes-agent", output)


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("OPENAI_API_KEY", "sk-hunter2\nmore", "holds a line break"),
        ("OPENAI_BASE_URL", "ftp://me:hunter2@127.0.0.1", "must have the form"),
        ("OPENAI_BASE_URL", "http://127.0.0.1/v1#hunter2", "must have the form"),
    ],
)
def test_doctor_finds_a_setting_that_a_run_would_refuse(
    monkeypatch, capsys, unusable, name, value, complaint
):
    unusable.update(sandboxes.NAMES)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv(name, value)
    doctor.run(argparse.Namespace(image=None))
    output = capsys.readouterr().out
    assert re.search(f"no +OPENAI_API_KEY +{name} {complaint}", output)
    assert "hunter2" not in output


@pytest.mark.parametrize(("broken", "chosen"), [((), "docker"), (("docker",), "bwrap")])
def test_a_real_model_is_confined_by_default(compaction, api, unusable, broken, chosen):
    need_sandbox(chosen)
    unusable.update(broken)
    api.default = reply("The batch was killed.")
    result = compaction.run("exit143", "anthropic:some-model", lead_up="scripted")
    assert result.outcome != "error", str(result)
    assert read_record(result.record).trial.sandbox == chosen


@pytest.mark.parametrize("specs", [("anthropic:some-model", None), ("fake:careful", "anthropic:some-model")])
def test_a_real_model_is_refused_where_nothing_confines_it(compaction, api, unusable, specs):
    unusable.update(("docker", "bwrap"))
    with pytest.raises(InputError, match=r"(?s)Mend docker.*Mend bwrap.*--scenario-sandbox local"):
        compaction.run("exit143", specs[0], successor=specs[1])
    assert not api.requests


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_missing_binary_is_left_to_the_image_on_a_mac(compaction, monkeypatch, agent):
    spec, advice = f"{agent}:fake:careful", f"pip install 'pytest-compaction[{agent}]'"
    monkeypatch.setattr(binary, "find_spec", lambda package: None)
    monkeypatch.setattr(binary, "_IMAGE_HAS_AGENTS", False)
    with pytest.raises(InputError, match=re.escape(advice)):
        compaction.run("exit143", spec)

    monkeypatch.setattr(binary, "_IMAGE_HAS_AGENTS", True)
    assert advice in read_record(compaction.run("exit143", spec).record).error
    need_sandbox("docker")
    result = compaction.run("exit143", spec, sandbox="docker")
    # Whether this machine's image has the binaries depends on how it was built.
    assert result.outcome == "pass" or "image --agents" in read_record(result.record).error


def test_doctor_refuses_an_entry_point_that_a_run_could_not_use(tmp_path, monkeypatch, capsys, unusable):
    unusable.update(["bwrap", "docker"])
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(
        "[pytest_compaction.agents]\n"
        "good = acme_ep:good\nkeyed = acme_ep:keyed\ncodex = acme_ep:good\n"
        "odd = acme_ep:odd\ngone = acme_no:x\n"
    )
    (tmp_path / "acme_ep.py").write_text(
        "odd = 1\ndef good(messages, model): ...\ndef keyed(messages, model, region): ..."
    )
    monkeypatch.syspath_prepend(tmp_path)
    doctor.run(argparse.Namespace(image=None))
    rows = re.findall(r"(ok|no)  (\w+) +acme_", capsys.readouterr().out)
    assert {name for verdict, name in rows if verdict == "ok"} == {"good", "keyed"}
    assert {name for verdict, name in rows if verdict == "no"} == {"codex", "odd", "gone"}
