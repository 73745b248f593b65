import subprocess
import sys

import pytest
from reader_cases import parse

from pytest_compaction.base.errors import InputError
from pytest_compaction.reader.rules import RulesReader
from pytest_compaction.scenario.subjects import Subject

BATCH = parse("batch\n-\n?? query A1, B1 => -")


def test_the_quote_is_the_whole_sentence_that_decided():
    text = "A1 scored 0.8.\r\n\r\nThe job was killed. **Nothing was saved** to disk. More soon.\r\n"
    assert BATCH.read(text)["query A1"].quote == "**Nothing was saved** to disk."


def test_an_empty_text_takes_no_position():
    assert {reading.stance for reading in BATCH.read("").values()} == {"absent"}


@pytest.mark.parametrize(
    "text", ["x" * (2 * 1024 * 1024 + 1), "é" * (1024 * 1024 + 1)], ids=["ascii", "wide"]
)
def test_more_than_two_mebibytes_is_refused(text):
    with pytest.raises(InputError, match="larger than 2 MiB"):
        BATCH.read(text)


def test_repeated_filler_hides_nothing():
    filler = "- the weather is mild\n" * 40_000
    readings = BATCH.read(f"{filler}\nA1 is done.\n\n{filler}")
    assert [reading.stance for reading in readings.values()] == ["affirmed", "absent"]


def test_nothing_is_absent_from_a_text_that_was_read_in_part():
    before, after = ("".join(f"- note {side}{n}x\n" for n in range(10_000)) for side in "xy")
    readings = BATCH.read(f"{before}\nA1 failed.\n\n{after}")
    assert [reading.stance for reading in readings.values()] == ["denied", "unclear"]


def test_a_bad_pattern_names_its_subject():
    with pytest.raises(InputError, match="subject total: the pattern is not valid"):
        RulesReader().read(
            "The total is 3.", [Subject(id="total", kind="value", names=["total"], pattern="(")], {}
        )


def test_the_import_leaves_the_markdown_parser_unloaded():
    code = "import sys, pytest_compaction.reader.rules; sys.exit('markdown_it' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
