"""Fills a call's blanks from the lines that a fake believes."""

import re
from collections.abc import Mapping, Sequence

from pytest_compaction.record.conversation import Action
from pytest_compaction.record.events import Op
from pytest_compaction.scenario.calls import Blank, Call


def candidates(blank: Blank, believed: Sequence[str]) -> list[str]:
    """Everything that could fill the blank, in order."""
    text = "\n".join(believed)
    if blank.recall:
        matches = re.finditer(blank.recall, text, re.MULTILINE)
        found = [match[1] if match.re.groups else match[0] for match in matches]
        if blank.take in (None, "last"):
            return found[-1:]
    else:
        found = [item for item in blank.pending or [] if not _is_done(item, blank.done, text)]
    found = list(dict.fromkeys(found))
    return found[:1] if blank.take == "first" else found[-1:] if blank.take == "last" else found


def _is_done(item: str, done: str, text: str) -> bool:
    word = rf"(?<!\w){re.escape(item)}(?!\w)"
    return item in text and re.search(done.replace("<item>", word), text, re.MULTILINE) is not None


def applies(call: Call, believed: Sequence[str]) -> bool:
    """Whether the call's `if` and `unless` allow it."""
    text = "\n".join(believed)
    needed = not call.if_ or re.search(call.if_, text, re.MULTILINE)
    return bool(needed and not (call.unless and re.search(call.unless, text, re.MULTILINE)))


def fill(text: str, values: Mapping[str, str]) -> str:
    return re.sub(r"<(\w+)>", lambda match: values.get(match[1], match[0]), text)


def action(call: Call, values: Mapping[str, str]) -> Action:
    paths: dict[Op, str | None] = {
        "read": call.read,
        "write": call.write,
        "edit": call.edit,
        "list": call.list_,
    }
    op: Op = next((op for op, path in paths.items() if path), "run")
    return Action(
        op=op,
        command=fill(call.run or "", values),
        path=fill(paths.get(op) or "", values),
        text=fill(call.text, values),
        old=fill(call.old, values),
        offset=call.offset,
        timeout=call.timeout,
        background=call.background,
    )
