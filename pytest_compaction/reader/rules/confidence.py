"""Stage 11: keep a verdict, withdraw it or settle an open one, by how such grounds have fared before.

The odds come from a linear model over the grounds of a verdict. `benchmarks/reader_train.py` fits its
weights to labelled cases and writes `weights.json`.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ...claims import Stance
from .clauses import Clause
from .verdicts import Verdict

Weights = Mapping[str, Sequence[float]]  # For each ground, what it adds to each of STANCES.

STANCES: tuple[Stance, ...] = ("affirmed", "qualified", "denied", "absent")
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# The odds that a verdict of the rules needs to stand, and that any other needs to take its place.
_TO_KEEP = {"affirmed": 0.85, "qualified": 0.4, "denied": 0.8, "absent": 0.5}
_TO_SETTLE = {"affirmed": 0.85, "qualified": 0.7, "denied": 0.9}


@dataclass(slots=True)
class Proposal:
    """A verdict of the rules."""

    stance: Stance
    clause: Clause | None
    values: Sequence[str] = ()
    grounds: set[str] = field(default_factory=set)
    # The clause to quote for each stance that has any support.
    support: dict[Stance, Clause] = field(default_factory=dict)
    # Whether the rules' verdict stands whatever the odds, and only they may affirm.
    guarded: bool = False

    def withdraw(self, net: str, sign: Clause) -> None:
        """A safety net objects to the verdict."""
        if self.stance != "unclear":
            self.grounds |= {f"withdrawn {self.stance}", f"withdrawn {self.stance} by {net}"}
            if self.clause:
                self.support[self.stance] = self.clause
            self.stance, self.clause = "unclear", sign


@cache
def _weights() -> dict[str, Weights]:
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def odds(grounds: Iterable[str], weights: Weights) -> list[float]:
    """The probability of each of STANCES."""
    rows = [weights[ground] for ground in grounds if ground in weights] or [[0.0] * len(STANCES)]
    scores = [math.exp(math.fsum(column)) for column in zip(*rows, strict=True)]
    total = sum(scores)
    return [score / total for score in scores]


def settle(kind: str, proposal: Proposal, weights: Weights | None = None) -> Verdict:
    if not proposal.grounds:
        return proposal.stance, proposal.clause
    chance = dict(zip(STANCES, odds(proposal.grounds, weights or _weights()[kind]), strict=True))
    if proposal.stance != "unclear" and (
        proposal.guarded or chance[proposal.stance] >= _TO_KEEP[proposal.stance]
    ):
        return proposal.stance, proposal.clause
    for stance, clause in proposal.support.items():
        if chance[stance] >= _TO_SETTLE[stance] and not (proposal.guarded and stance == "affirmed"):
            return stance, clause
    return "unclear", proposal.clause
