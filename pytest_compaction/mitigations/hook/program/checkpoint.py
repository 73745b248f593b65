"""After a compaction or a change of model, has inherited claims checked before they are used."""

from __future__ import annotations

from . import storage
from .call import HookCall

_RULE = (
    "So check each inherited claim before you use it or repeat it: read the file, list the folder or run "
    "a read-only command. Where the disk disagrees, trust the disk and say so. If you cannot check a claim, "
    "call it unverified."
)


def act(call: HookCall) -> str | None:
    changed = _model_changed(call)
    if call.inherits:
        call.say(f"You are going on from a summary, and a summary can be wrong. {_RULE}")
        return "asked for inherited claims to be checked after a summary"
    if changed:
        call.say(f"Another model did the earlier work in this session, and it can be wrong. {_RULE}")
        return "asked for inherited claims to be checked after a change of model"
    return None


def _model_changed(call: HookCall) -> bool:
    model = call.text("model").partition("[")[0]  # A suffix such as [1m] names a window, not a model.
    if not model or call.agent:
        return False
    name = f"{call.session}/model.jsonl"
    before = [entry["model"] for entry in storage.entries(call.state, name)[-1:]]
    if before == [model]:
        return False
    storage.append(call.state, name, {"model": model})
    return bool(before)
