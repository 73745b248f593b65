"""Knows a call again that the agent sends back under an id of its own making."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_compaction.gateway.neutral import ToolOutput, ToolUse
from pytest_compaction.record.conversation import Said

Item = Said | ToolUse | ToolOutput


def with_own_ids(items: list[Item], issued: Sequence[ToolUse]) -> list[Item]:
    """The items with the ids that the model gave. Equal calls are paired from the latest backwards."""
    known = {use.id for use in issued}
    if all(item.id in known for item in items if isinstance(item, ToolUse)):
        return items
    originals: dict[int, str] = {}
    end = len(issued)
    for place, item in reversed(list(enumerate(items))):
        if isinstance(item, ToolUse) and item.id not in known:
            same = (at for at in reversed(range(end)) if replace(item, id=issued[at].id) == issued[at])
            if (at := next(same, None)) is not None:
                originals[place], end = issued[at].id, at
    ids: dict[str, str] = {}
    mended: list[Item] = []
    for place, item in enumerate(items):
        if isinstance(item, ToolUse):
            ids[item.id] = originals.get(place, item.id)
        mended.append(item if isinstance(item, Said) else replace(item, id=ids.get(item.id, item.id)))
    return mended
