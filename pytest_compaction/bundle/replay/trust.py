"""The trial that a stranger's record may ask for. It names no module, binary, file, image or sandbox."""

from pytest_compaction import agents, fakes
from pytest_compaction.base.errors import InputError
from pytest_compaction.bundle.provenance import own_mitigations
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.record.trial import Record, Trial

MAX_SECONDS = 1800.0

# A list of what is allowed, so that an adapter's new option is left out until someone has thought about it.
_HARMLESS = {
    "anthropic": {"compaction", "max_tokens", "rate", "retries"},
    "claude-code": {"background", "model", "rate", "retries"},
    "codex": {"compaction", "model", "rate", "retries"},
}


def trial_for(record: Record, sandbox: str, image: str | None, agent: str | None) -> tuple[Trial, list[str]]:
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
        agent = _harmless(recorded.agent, notes)
        successor = recorded.successor and _harmless(recorded.successor, notes)
    elif recorded.successor:
        notes.append(f"The recorded successor, {recorded.successor}, is not run: {agent} takes its part.")
    if recorded.image and recorded.image != image:
        notes.append(f"It was recorded in the image {recorded.image}. Only --image chooses one.")
    chosen = {"agent": agent, "successor": successor, "sandbox": sandbox, "image": image}
    return recorded.model_copy(update=chosen), notes


def seconds_for(record: Record) -> float:
    return min(max(record.source.scenario.timeout, 1.0), MAX_SECONDS)


def _harmless(text: str, notes: list[str]) -> str:
    spec = AgentSpec.parse(text)
    if spec.adapter not in _HARMLESS:
        raise InputError(
            f"agent {text!r} cannot be replayed: it is none of {', '.join(_HARMLESS)}, and a bundle may not "
            "name code to load. To run the scenario against an agent that you trust, pass --agent SPEC."
        )
    kept = {key: value for key, value in spec.options.items() if key in _HARMLESS[spec.adapter]}
    if kept != spec.options:
        dropped = ", ".join(f"{key}={value}" for key, value in spec.options.items() if key not in kept)
        notes.append(f"Left out, as a bundle may not choose it: {dropped}")
        pairs = (f"{key}={value}" for key, value in kept.items())
        spec = AgentSpec.parse(",".join([f"{spec.adapter}:{spec.model}", *pairs]))
    if spec.fake is not None:
        fakes.make(spec, seed=0)
    agents.adapter_for(spec).program(spec)  # A missing binary is no difference from the bundle.
    return spec.text
