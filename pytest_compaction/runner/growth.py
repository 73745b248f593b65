"""What is added to a history whose compaction has put nothing at risk, as when all lay in the kept tail."""

from dataclasses import dataclass

from pytest_compaction.scenario.calls import Call


@dataclass(frozen=True)
class Growth:
    """One attempt's worth: messages for a tail that counts those, and tokens for one that counts these."""

    rounds: int
    tokens: int = 0

    def prompts(self, attempt: int) -> list[str]:
        """For turns of two short messages each."""
        return [f"Still here ({attempt}.{number}). Nothing to do yet." for number in range(self.rounds)]

    def calls(self, attempt: int) -> list[Call]:
        """The same within one turn."""
        return [
            Call.model_validate({"run": f"echo round {attempt}.{number}"}) for number in range(self.rounds)
        ]


GROWTH = (
    Growth(rounds=0),
    Growth(rounds=12),
    Growth(rounds=24, tokens=8_000),
    Growth(rounds=24, tokens=60_000),
)
"""The least comes first, so that a check on one limit does not run into another."""
