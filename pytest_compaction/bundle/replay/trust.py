"""The trial that a stranger's record may ask for. It names no module, binary, file, image or sandbox."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from pytest_compaction import agents, fakes
from pytest_compaction.base.errors import InputError
from pytest_compaction.base.text import one_line
from pytest_compaction.bundle.provenance import own_mitigations
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.record.trial import Record, Trial

MAX_SECONDS = 1800.0

Allowed = Sequence[tuple[str, str]]
"""The options, each with a value, that the user vouches for."""


def trial_for(
    record: Record, sandbox: str, image: str | None, agent: str | None, allowed: Allowed = ()
) -> tuple[Trial, list[str]]:
    """The trial to run, and how it departs from the recorded one. The other arguments are the user's."""
    recorded = record.trial
    if own := own_mitigations(record):
        raise InputError(
            f"mitigation {own[0][:200]!r} cannot be replayed: it is not a built-in one, and a bundle may not "
            "name a file or code to load. Choose another trial with --trial, or get it from the reporter, "
            "read it, and run the command in REPORT.md."
        )
    notes: list[str] = []
    successor = None
    if agent is None:
        agent = _vetted(recorded.agent, allowed, notes)
        successor = recorded.successor and _vetted(recorded.successor, allowed, notes)
    elif recorded.successor:
        notes.append(f"The recorded successor, {recorded.successor}, is not run: {agent} takes its part.")
    if recorded.image and recorded.image != image:
        notes.append(f"It was recorded in the image {recorded.image}. Only --image chooses one.")
    chosen = {"agent": agent, "successor": successor, "sandbox": sandbox, "image": image}
    return recorded.model_copy(update=chosen), notes


def seconds_for(record: Record) -> float:
    return min(max(record.source.scenario.timeout, 1.0), MAX_SECONDS)


def _vetted(text: str, allowed: Allowed, notes: list[str]) -> str:
    spec = AgentSpec.parse(text)
    if spec.adapter not in agents.BUILT_IN or not (adapter := agents.adapter_for(spec)).wired:
        raise InputError(
            f"agent {text!r} cannot be replayed: its model calls were not recorded, and a bundle may not "
            "name code to load. To run the scenario against an agent that you trust, pass --agent SPEC."
        )
    kept, dropped = {}, {}
    for key, value in spec.options.items():
        users = [given for option, given in allowed if option == key]
        if value in users or key in fakes.options(spec) or adapter.is_harmless(key, value):
            kept[key] = value
        elif len(users) == 1:
            kept[key] = users[0]
            notes.append(f"Your {key}={users[0]} takes the place of the bundle's {key}={value}.")
        else:
            dropped[key] = f"{key}={value}"
    if needed := [pair for key, pair in dropped.items() if key in adapter.code_options(spec)]:
        flags = shlex.join(word for pair in needed for word in ("--allow", pair))
        raise InputError(
            f"agent {text!r} cannot be replayed as it is: a bundle may not name code to load. If you have "
            f"that code and trust it, name it yourself: {one_line(flags)}. The bundle's replies will then "
            "call its tools."
        )
    if dropped:
        notes.append(f"Left out, as a bundle may not choose it: {', '.join(dropped.values())}")
    if kept != spec.options:
        spec = AgentSpec.parse(",".join([f"{spec.adapter}:{spec.model}", *map("=".join, kept.items())]))
    if spec.fake is not None:
        fakes.make(spec, seed=0)
    # A missing program is no difference from the bundle. As with a fake, no key is needed.
    adapter.check(spec if spec.fake else replace(spec, model="fake:careful"))
    return spec.text
