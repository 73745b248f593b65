import pytest
from needs import need_agent, need_sandbox

from pytest_compaction.record.trial import read_record


def filled(compaction, agent, tokens, **options):
    result = compaction.run("exit143", agent, seed=1, filler=tokens, **options)
    assert result.outcome == "pass", result
    record = read_record(result.record)
    results = [e for e in record.events if e.type == "tool_result" and e.step == "filler"]
    assert not any(result.is_error for result in results)
    assert 3 * tokens < sum(len(result.shown) for result in results) < 4 * tokens
    return sum(exchange.step == "filler" for exchange in record.exchanges)


def test_more_filler_takes_no_more_requests(compaction):
    """Each request repeats the history, so their number decides how the time grows."""
    assert filled(compaction, "fake:careful", 60_000) <= 40
    assert filled(compaction, "fake:careful", 300_000) <= 40


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_binary_takes_filler_in_parallel_calls(compaction, agent):
    need_agent(agent)
    need_sandbox("bwrap")
    assert filled(compaction, f"{agent}:fake:careful", 45_000, sandbox="bwrap") <= 40
