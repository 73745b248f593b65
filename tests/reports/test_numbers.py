import pytest

from pytest_compaction.base.numbers import percent
from pytest_compaction.reports import tables, tally
from pytest_compaction.reports.rates import share
from pytest_compaction.scan.output import comparison


@pytest.mark.parametrize(
    ("count", "total", "shown"),
    [
        (0, 150, "0%"),
        (1, 5000, "<0.1%"),
        (1, 1000, "0.1%"),
        (1, 150, "0.7%"),
        (1, 20, "5%"),
        (1, 16, "6.2%"),
        (1, 3, "33%"),
        (99, 100, "99%"),
        (149, 150, "99.3%"),
        (4999, 5000, ">99.9%"),
        (150, 150, "100%"),
    ],
)
def test_a_rate_reads_the_same_everywhere(count, total, shown):
    for words in (tally.in_words, tables.plain, comparison.share):
        assert words(share(count, total)).split()[1] == shown


def test_only_none_is_zero_and_only_all_is_a_hundred():
    assert not {"0%", "100%"} & {percent(count / 20_000) for count in range(1, 20_000)}
