"""Early warnings: a context that grows fast, and tool results that make up most of the growth."""

from collections.abc import Iterator

from pytest_compaction.base.numbers import percent
from pytest_compaction.record.transcript import Transcript
from pytest_compaction.scan.results import EarlyWarning

FACTOR, TURNS, SHARE = 1.4, 3, 0.6
_CHARACTERS_A_TOKEN = 4


def warnings(transcript: Transcript) -> Iterator[tuple[str, EarlyWarning]]:
    """Each with the id of its turn. One spurt is reported once."""
    turns = [turn for turn in transcript.turns if turn.context > 0]
    quiet_until = 0
    for index, (old, new) in enumerate(zip(turns, turns[TURNS:], strict=False)):
        if index < quiet_until or new.context <= FACTOR * old.context:
            continue
        quiet_until = index + TURNS
        place = transcript.file, new.line, new.model
        detail = f"the context grew from {old.context:,} to {new.context:,} tokens in {TURNS} turns"
        yield new.id, EarlyWarning("context_growth", *place, detail)
        share = (new.results - old.results) / _CHARACTERS_A_TOKEN / (new.context - old.context)
        if share > SHARE:
            detail = f"tool results were about {percent(min(share, 1))} of that growth"
            yield new.id, EarlyWarning("tool_result_growth", *place, detail)
