"""How an audit's agents and checks are named."""

import os
import shlex
from collections.abc import Sequence

from pytest_compaction import agents
from pytest_compaction.base.errors import InputError
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.scenario import library
from pytest_compaction.scenario.source import Source

_FAKE = ":fake:lossless"
_PREFIX = "audit-"
EVERY_CHECK = f"tag:{library.MECHANICS}"


def full_spec(text: str) -> str:
    """`ADAPTER[,key=value]` with the fake that loses nothing. A spec that has a fake stays as it is."""
    head, comma, options = text.strip().partition(",")
    if not head:
        raise InputError(f"agent {text!r}: expected ADAPTER[,key=value], such as langchain")
    spec = AgentSpec.parse(text if ":" in head else f"{head.strip()}{_FAKE}{comma}{options}")
    if spec.fake is None:
        command = shlex.join(["pytest", "--scenario", EVERY_CHECK, "--scenario-agent", spec.text])
        raise spec.error(
            f"an audit calls no real model. Name the agent alone, as in `audit {spec.adapter}`. "
            f"For a real model, run: {command}"
        )
    return spec.text


def short_spec(text: str) -> str:
    """What `full_spec` undoes. A stored spec may be redacted, so it is not parsed."""
    head, comma, options = text.partition(",")
    return head.removesuffix(_FAKE) + comma + options


def lends_tools(text: str) -> bool:
    """Whether the agent runs commands with our `bash`, so that their results are in our format."""
    try:
        spec = AgentSpec.parse(text)
    except InputError:
        return False
    if spec.adapter not in agents.BUILT_IN or "shell" in spec.options:
        return False
    return "status" in agents.adapter_for(spec).for_checks(spec, "first").options


def selector_of(check: str) -> str:
    """A built-in check may be named without its `audit-`."""
    return _PREFIX + check if library.is_built_in(_PREFIX + check) and not os.path.isfile(check) else check


def only_checks(sources: Sequence[Source]) -> None:
    for source in sources:
        if not source.scenario.wire:
            command = shlex.join(["pytest", "--scenario", source.selector])
            raise InputError(f"{source.selector} has no `wire` section, so it is no check. Run: {command}")
