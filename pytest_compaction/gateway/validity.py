"""What every API demands of a history, whatever its format."""

from pytest_compaction.gateway.neutral import History, ToolOutput, ToolUse, text_of_item
from pytest_compaction.record.events import BadRequest


def breach(history: History) -> BadRequest | None:
    """Each result answers an earlier call, once, and each call has its result."""
    waiting: dict[str, int] = {}
    for index, item in enumerate(history.items):
        if isinstance(item, ToolUse):
            waiting[item.id] = index
        elif isinstance(item, ToolOutput) and waiting.pop(item.id, None) is None and item.id:
            return _shown(history, index, "holds a tool result without its call")
    return next(
        (_shown(history, at, "holds a tool call without its result") for at in waiting.values()), None
    )


def _shown(history: History, index: int, reason: str) -> BadRequest:
    near = history.items[max(index - 1, 0) : index + 2]
    return BadRequest(reason=reason, lines="\n".join(text_of_item(item)[:200] for item in near))
