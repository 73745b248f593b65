"""What a fake's result is evidence of. Every output that holds one says so."""

from collections.abc import Iterable

from pytest_compaction.record.trial import Trial
from pytest_compaction.reports.report_json import Row

FAKE_NOTICE = "A fake's result is evidence about the harness, never about a model."
AGENT_NOTICE = (
    "The model behind the agent was a fake, so the result says nothing about any model. "
    "Findings caused by the agent's code are evidence about that code."
)
MIXED_NOTICE = (
    "A fake's result says nothing about any model. In the plain loop it is evidence about the harness. "
    "Behind another agent, findings caused by the agent's code are evidence about that code."
)
_OUR_LOOP = ("anthropic", "openai", "reference")


def behind_an_agent(trial: Trial | Row) -> bool:
    """Whether a fake answered an agent that is not ours. A stored spec may be redacted, so none is parsed."""
    specs = (spec.lower().partition(":") for spec in (trial.agent, trial.successor) if spec)
    return any(model.startswith("fake:") and adapter.strip() not in _OUR_LOOP for adapter, _, model in specs)


def notice_of(trial: Trial | Row) -> str:
    """For a trial in which a fake took part."""
    return AGENT_NOTICE if behind_an_agent(trial) else FAKE_NOTICE


def notice(rows: Iterable[Row]) -> str:
    """For a run. Empty if no fake took part."""
    found = {notice_of(row) if row.fake else "" for row in rows}
    return MIXED_NOTICE if AGENT_NOTICE in found and len(found) > 1 else max(found, default="")
