import pytest
from reader_cases import CASES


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
