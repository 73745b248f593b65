"""Which mitigations can work with which agent and scenario. docs/mitigations.md has the same as a table."""

from pytest_compaction import agents
from pytest_compaction.mitigations.selection import NAMES
from pytest_compaction.record.mitigation import Own
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.record.trial import Trial
from pytest_compaction.runner import strategies
from pytest_compaction.scenario.model import Scenario, compacts
from pytest_compaction.scenario.steps import Ask, HandoffStep

_NO_INSTRUCTIONS = "Codex passes nothing from a hook to its summariser"
_NO_EXIT_CODE = "Codex's hooks get no exit code"
_NOT_WITH_CODEX = {
    "exit-aware": f"{_NO_EXIT_CODE}, and {_NO_INSTRUCTIONS}",
    "tiered": _NO_INSTRUCTIONS,
    "manifest": f"{_NO_EXIT_CODE}, so nothing can be listed as confirmed or ruled out",
    "normalise": f"{_NO_EXIT_CODE}, and cannot replace a tool's result",
}
_FOR_A_SUMMARISER = ("exit-aware", "tiered")
_ONLY_SUMMARISES = "the agent only summarises, so nothing but its summary can be changed"
_ONLY_THE_SCRIPT = (
    "the lead-up is scripted, so the model has no turn in which to store a value. Use --scenario-lead-up live"
)
_IN_EVERY_LOOP = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PreCompact",
    "PostCompact",
)


def unsupported(trial: Trial, scenario: Scenario) -> str | None:
    """Why one of the trial's mitigations could not act, if so."""
    specs = [AgentSpec.parse(trial.agent)]
    if trial.successor and any(isinstance(step, HandoffStep) for step in scenario.steps):
        specs += filter(agents.acts, [AgentSpec.parse(trial.successor)])
    own = {each.name: each for each in trial.own}
    for name in trial.mitigations:
        reasons = [_of_own(own[name], spec) if name in own else _of_built_in(name, spec) for spec in specs]
        reasons.append(strategies.unsupported(name, scenario))
        if name == "state-on-disk" and _stores_too_late(trial, scenario):
            reasons.append(_ONLY_THE_SCRIPT)
        if reason := next(filter(None, reasons), None):
            return f"{name}: {reason}"
    return None


def _stores_too_late(trial: Trial, scenario: Scenario) -> bool:
    """Whether the script plays every turn that comes before a loss of context."""
    if trial.lead_up != "scripted" or set(trial.mitigations) & set(strategies.NAMES):
        return False
    steps = list(enumerate(scenario.steps))
    losses = [index for index, step in steps if compacts(step) or isinstance(step, HandoffStep)]
    turns = [index for index, step in steps if isinstance(step, Ask) and losses and index <= losses[-1]]
    # After a compaction in mid-turn, the model plays the rest of that turn.
    return bool(turns) and all(
        index + (compacts(scenario.steps[index]) and index < losses[-1]) < scenario.lead_up_length
        for index in turns
    )


def _of_built_in(name: str, spec: AgentSpec) -> str | None:
    if name not in NAMES:
        return "this release does not have it"
    if not agents.acts(spec):
        return None if name in _FOR_A_SUMMARISER else _ONLY_SUMMARISES
    return _NOT_WITH_CODEX.get(name) if spec.adapter == "codex" else None


def _of_own(own: Own, spec: AgentSpec) -> str | None:
    if spec.adapter == "claude-code":
        return None
    events = _IN_EVERY_LOOP if spec.adapter == "codex" else (*_IN_EVERY_LOOP, "PostToolUseFailure")
    for hook in own.hooks:
        if not agents.acts(spec) and hook.event != "PreCompact":
            return f"it has a {hook.event} hook, and {_ONLY_SUMMARISES}"
        if hook.event not in events:
            return f"the {spec.adapter} agent runs no {hook.event} hook"
        if spec.adapter == "codex" and hook.event == "PreCompact":
            return f"it has a PreCompact hook, and {_NO_INSTRUCTIONS}"
        aimed = hook.event.endswith("ToolUse") and any(map(hook.matches, ("Bash", "Edit", "Write")))
        if spec.adapter == "codex" and hook.event.endswith("ToolUse") and not aimed and hook.matches("Read"):
            return "it has a hook for the Read tool, and Codex reads with commands"
    return None
