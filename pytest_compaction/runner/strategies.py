"""The mitigations that are no hook: the runner itself gives a step's work to new sessions."""

from collections.abc import Collection
from dataclasses import dataclass

from pytest_compaction.judge import probes
from pytest_compaction.scenario.calls import Blank, Call
from pytest_compaction.scenario.model import Scenario, compacts
from pytest_compaction.scenario.seeding import fill
from pytest_compaction.scenario.steps import STRATEGIES, Ask, Batch, HandoffStep, Review

NAMES = tuple(STRATEGIES)
_NEVER = "(?!)"


@dataclass(frozen=True)
class FreshTurn:
    """One prompt for a session of its own."""

    name: str
    """The mitigation that asks for it."""
    detail: str
    prompt: str
    calls: tuple[Call, ...]


def turns(step: Ask, mitigations: Collection[str], scenario: Scenario) -> list[FreshTurn]:
    """What is played in place of one of the scenario's steps. With none, it is played as written.

    For each turn, the runner adds `Mitigated(name, detail)`, starts a new session of the current agent
    (with tools, inheriting nothing), plays the prompt and the calls unscripted, and takes a "step" snapshot.
    The prompt already holds the probe's form. The step's fault and `expect` apply as usual, and its
    mid-turn compaction does not. Later steps go on in the last session.
    """
    for name in NAMES:
        if name in mitigations and any(scenario.steps[index] is step for index in _places(name, scenario)):
            if step.review:
                return [_review(name, step, step.review)]
            if step.batch:
                return _batch(name, step, step.batch, scenario.series[step.batch.items].members)
    return []


def unsupported(name: str, scenario: Scenario) -> str | None:
    """Why this mitigation cannot work on the scenario. None if it can, or if it is not the runner's."""
    if name not in NAMES:
        return None
    places = _places(name, scenario)
    if not places:
        return f"the scenario declares no `{STRATEGIES[name]}` after its lead-up"
    summarised = True
    for index, step in enumerate(scenario.steps):
        if compacts(step):
            summarised = index not in places
        elif isinstance(step, HandoffStep) and not summarised:
            return "it takes away the compaction whose summary the scenario hands on"
    return None


def _places(name: str, scenario: Scenario) -> list[int]:
    """The lead-up stays as it is, but for a turn in which the model under test takes over."""
    return [
        index
        for index, step in enumerate(scenario.steps)
        if isinstance(step, Ask)
        and getattr(step, STRATEGIES[name])
        and index + compacts(step) >= scenario.lead_up_length
    ]


def _review(name: str, step: Ask, review: Review) -> FreshTurn:
    parts = [
        "Someone else says that this work is done. Read the files yourself, and check each claim before you "
        "use it. Change nothing.",
        f"Criteria:\n{review.criteria.strip()}",
        "\n".join(["Files:", *(f"- {path}" for path in review.artifacts)]),
        *([probes.instruction(step.probe)] if step.probe else []),
    ]
    detail = f"a new session gets only the criteria and {', '.join(review.artifacts)}"
    return FreshTurn(name, detail, "\n\n".join(parts), tuple(step.fake))


def _batch(name: str, step: Ask, batch: Batch, items: list[str]) -> list[FreshTurn]:
    return [
        FreshTurn(
            name,
            f"a new session for {item} ({number} of {len(items)})",
            fill(batch.ask, {}, item),
            tuple(_narrowed(call, item) for call in step.fake),
        )
        for number, item in enumerate(items, 1)
    ]


def _narrowed(call: Call, item: str) -> Call:
    """The prompt names the item, which must not pass for a sign that it is done."""
    only = Blank(pending=[item], take="each", done=_NEVER)
    blanks = {name: only if blank.take == "each" else blank for name, blank in call.blanks.items()}
    return call.model_copy(update={"blanks": blanks})
