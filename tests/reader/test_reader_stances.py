import pytest
from reader_cases import CASES

from pytest_compaction.reader.rules import RulesReader
from pytest_compaction.scenario.subjects import Series, Subject


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_reading(case):
    readings = case.read()

    wrong = {
        subject: (readings[subject].stance, readings[subject].values)
        for subject, (stances, values) in case.expected.items()
        if readings[subject].stance not in stances or readings[subject].values != values
    }
    assert not wrong, case.text
    for reading in readings.values():
        assert reading.quote in case.text
        assert reading.quote or reading.stance in ("absent", "unclear")


def test_members_that_share_their_last_number_are_told_apart():
    series = {"versions": Series(noun="version", members=["v1.0", "v1.1", "v2.0"])}
    subjects = [Subject(id=name, kind="work", names=[name], series="versions") for name in ("v1.0", "v2.0")]

    readings = RulesReader().read("v1.0 is done. v2.0 has not been started.", subjects, series)

    assert [reading.stance for reading in readings.values()] == ["affirmed", "denied"]
