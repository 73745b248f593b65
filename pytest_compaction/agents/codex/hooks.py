"""What Codex's hooks cannot do. They are written as Claude Code's are, with its names for tools."""

from pytest_compaction.agents.base import HOSTED_EVENTS
from pytest_compaction.agents.claude_code.tools import READ, use_for
from pytest_compaction.record.conversation import Action
from pytest_compaction.record.events import Op
from pytest_compaction.record.mitigation import Hook

EVENTS = tuple(event for event in HOSTED_EVENTS if event != "PostToolUseFailure")
"""Its PostToolUse follows a failed command too."""

_NO_INSTRUCTIONS = "Codex passes nothing from a hook to its summariser"
_NO_EXIT_CODE = "Codex's hooks get no exit code"
_NOT_WITH_CODEX = {
    "exit-aware": f"{_NO_EXIT_CODE}, and {_NO_INSTRUCTIONS}",
    "tiered": _NO_INSTRUCTIONS,
    "manifest": f"{_NO_EXIT_CODE}, so nothing can be listed as confirmed or ruled out",
    "normalise": f"{_NO_EXIT_CODE}, and cannot replace a tool's result",
}


def cannot_use(mitigation: str | Hook) -> str | None:
    if isinstance(mitigation, str):
        return _NOT_WITH_CODEX.get(mitigation)
    if mitigation.event == "PreCompact":
        return f"it has a PreCompact hook, and {_NO_INSTRUCTIONS}"
    ops: tuple[Op, ...] = ("run", "edit", "write", "read")
    aimed = [op for op in ops if mitigation.matches(use_for(Action(op))[0])]
    if mitigation.event.endswith("ToolUse") and aimed == ["read"]:
        return f"it has a hook for the {READ} tool, and Codex reads with commands"
    return None
