"""Files work as people save them, and selectors find them."""

import json
import re

import pytest
from user import EXAMPLE

from pytest_compaction.cli import main
from pytest_compaction.scenario.source import load
from pytest_compaction.scenario.subjects import Subject

SAVED = {
    "bom": EXAMPLE.encode("utf-8-sig"),
    "crlf": EXAMPLE.replace("\n", "\r\n").encode(),
    "cr": EXAMPLE.replace("\n", "\r").encode(),
    "utf-16": EXAMPLE.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + EXAMPLE).encode("utf-16-be"),
    "letter case": re.sub(
        r"\b(format|steps|ask|kill|compact|kind|disk|exists):|integer|work|TERM|1s",
        lambda match: match[0].swapcase(),
        EXAMPLE,
    ).encode(),
    "markers and blank lines": f"\n---\n{EXAMPLE}\n\n...\n".encode(),
    "bare compact": EXAMPLE.replace("compact: {}", "compact:").encode(),
    "empty headings": (EXAMPLE + "tags:\nbackstage:\n  # api: []\n").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_form_means_the_same(form, tmp_path):
    (tmp_path / "plain.yaml").write_text(EXAMPLE)
    (tmp_path / "saved.yaml").write_bytes(SAVED[form])
    assert load(tmp_path / "saved.yaml").scenario == load(tmp_path / "plain.yaml").scenario


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("mine/007.yaml", "mine/1.10.YML", "mine/no/SCENARIO.YAML", "other/exit143/scenario.yaml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(EXAMPLE + "tags: [no, 007, 1.10]\n")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)


def listed(capsys, *selectors):
    assert main(["list", "--json", *selectors]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("selectors", "names"),
    [
        (["EXIT143", "exit14?"], ["exit143"]),
        (["mine"], ["007", "1.10", "no"]),
        (["mine/no", "mine/007"], ["no", "007"]),
        (["mine/*.yaml"], ["007"]),
    ],
)
def test_selectors(selectors, names, capsys):
    assert [entry["name"] for entry in listed(capsys, *selectors)] == names


@pytest.mark.usefixtures("folder")
def test_list_shows_tags_as_typed_and_selects_by_them(capsys):
    title = "A killed export is reported as done"
    assert listed(capsys, "mine/no") == [{"name": "no", "title": title, "tags": ["no", "007", "1.10"]}]
    everything = listed(capsys)
    assert {"exit143", "dead-path", "stale-listing"} <= {entry["name"] for entry in everything}
    assert listed(capsys, "tag:Killed") == [entry for entry in everything if "killed" in entry["tags"]]


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("selectors", "words"),
    [
        (["exit134"], "Did you mean 'exit143'?"),
        (["mine/008.yaml"], "Did you mean 'mine/007.yaml'?"),
        (["tag:kiled"], "Did you mean 'killed'?"),
        (["empty"], "no scenario in this folder"),
        (["exit143", "other"], "two scenarios are named 'exit143'"),
        ([""], "unknown scenario"),
        (["~no-such-user/x"], "unknown scenario"),
        (["x" * 300], "unknown scenario"),
    ],
)
def test_bad_selectors(selectors, words, capsys):
    assert main(["list", *selectors]) == 2
    assert words in capsys.readouterr().err


def test_a_kind_in_a_case_file_matches_as_in_a_scenario():
    assert Subject(id="a", kind=" Work", names=["a"]).kind == "work"
