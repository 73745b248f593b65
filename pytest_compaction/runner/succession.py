"""Whether one agent can take over from another, which is known before either has spent a token."""

from pytest_compaction import agents
from pytest_compaction.base.errors import InputError
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.scenario.model import Scenario
from pytest_compaction.scenario.steps import HandoffStep


def check_succession(scenario: Scenario, agent: str, successor: str | None) -> None:
    """Raise `InputError` if the scenario hands on a summary that the successor could not read."""
    if successor and any(isinstance(step, HandoffStep) for step in scenario.steps):
        first, second = AgentSpec.parse(agent), AgentSpec.parse(successor)
        if agents.acts(second) and (reason := agents.adapter_for(first).cannot_hand_to(first, second)):
            raise InputError(reason)
