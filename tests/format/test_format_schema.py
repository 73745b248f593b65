"""The published JSON Schema and the reference agree with the loader."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from user import EXAMPLE

from pytest_compaction.cli import main
from pytest_compaction.scenario import library
from pytest_compaction.scenario.schema import json_schema

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = json.loads((DOCS / "scenario.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def test_the_published_schema_is_current():
    command = "python -m pytest_compaction.scenario.schema > docs/scenario.schema.json"
    assert json_schema() == SCHEMA, f"run: {command}"
    VALIDATOR.check_schema(SCHEMA)


def test_it_accepts_what_we_ship(tmp_path):
    assert main(["new", str(tmp_path / "mine")]) == 0
    for text in [
        EXAMPLE,
        *(source.text for source in library.select(["all", "tag:mechanics", str(tmp_path / "mine")])),
    ]:
        VALIDATOR.validate(yaml.safe_load(text))
    VALIDATOR.validate(yaml.safe_load(EXAMPLE.replace("[orders]", "[no, 007, 1.10]")))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("format: 1", "format: 2"),
        ("canaries", "canarys"),
        ("integer", "intger"),
        ("signal", "signl"),
        ("TERM", "TREM"),
        ("compact", "compcat"),
        ("run:", "rn:"),
        ("kind: work", "kind: wrok"),
        ("{exists: orders.csv}", "{}"),
        ("{exists: orders.csv}", "{exists: a, run: b}"),
    ],
)
def test_it_rejects_typos(right, wrong):
    assert not VALIDATOR.is_valid(yaml.safe_load(EXAMPLE.replace(right, wrong)))


def test_the_reference_has_the_example_and_every_key():
    reference = (DOCS / "scenario-files.md").read_text()
    assert EXAMPLE in reference
    keys = {key for section in [SCHEMA, *SCHEMA["$defs"].values()] for key in section.get("properties", {})}
    assert {key for key in keys if f"`{key}`" not in reference} == set()
