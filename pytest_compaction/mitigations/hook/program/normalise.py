"""Trims a command's bulky output. The exit status, error lines and standard error stay."""

from __future__ import annotations

import os
import re
import time

from . import log, storage
from .call import HookCall
from .words import quote

_BULKY = 4000
_END = 1000
_MAX_SAVED = 8 * 2**20
_TROUBLE = (
    r"error|fail|fatal|panic|exception|traceback|warn|denied|refused|reject|abort|killed|terminated"
    r"|timed out|timeout|no such|not found|cannot|could not|unable|skipp|exit (?:code|status)"
)


def act(call: HookCall) -> str | None:
    whole = call.response.get("stdout")
    if not call.command or not isinstance(whole, str) or len(whole) <= _BULKY or call.response.get("isImage"):
        return None
    if saved := call.response.get("persistedOutputPath"):  # The client has already cut `stdout`.
        if os.path.getsize(saved) > _MAX_SAVED:
            return None
        whole = storage.read("", saved)
    start = whole.rfind("\n", 0, _END) + 1 or _END
    stop = whole.find("\n", len(whole) - _END, -1) + 1 or len(whole) - _END
    trouble = _trouble(whole[start:stop])
    # Errors are never dropped, so output that is mostly errors is left as it is.
    if len(trouble) + 2 * _END + 500 > min(len(whole), 25_000):
        return None
    saved = saved or storage.write(call.state, f"{call.session}/output-{time.time_ns()}.txt", whole)
    status = log.exit_status(call)
    note = (
        f"[The middle of this output is left out{', except the lines that look like errors' * bool(trouble)}."
        f"{'' if status is None else f' The exit status was {status}.'} All of it is in {quote(saved, 400)}.]"
    )
    trimmed = "\n".join(
        filter(None, [whole[:start].removesuffix("\n"), note, trouble, "[...]", whole[stop:]])
    )
    kept = {key: value for key, value in call.response.items() if not key.startswith("persistedOutput")}
    call.output["updatedToolOutput"] = kept | {"stdout": trimmed}
    return f"trimmed the output of {quote(call.command)} from {len(whole)} to {len(trimmed)} characters"


def _trouble(text: str) -> str:
    search = re.compile(_TROUBLE).search
    kept = []
    for line in text.splitlines():
        if found := search(line.lower()):
            start = max(0, found.start() - 200)
            kept.append(line if len(line) <= 500 else f"... {line[start : start + 500]} ...")
    return "\n".join(kept)
