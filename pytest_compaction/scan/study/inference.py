"""One model against the rest: the Poisson test and the logistic regression, and when to withhold them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import exp, log, log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_compaction.scan.study.figures import Estimate, PoissonTest, Regression

FEWEST_EVENTS = 5
"""In all. The published study fitted five."""
_ROUGH = 5
"""With fewer events than this on one side, an estimate comes with a caution."""
_WIDEST = 1000
"""An interval whose ends are further apart than this factor says nothing."""
_STRATA_A_DOUBLING = 4
_ALONE = "There is no other model to compare with."
_Array = NDArray[np.float64]


class StudiedSession(NamedTuple):
    """One session, as a statistical test sees it."""

    persisted: bool
    own: bool
    """Whether it is a session of the model in question."""
    operations: int
    version: str


def poisson_test(sessions: Sequence[StudiedSession]) -> PoissonTest:
    own, others = _sides(sessions)
    observed = _events(own)
    if not others or not _events(sessions):
        return PoissonTest(observed=observed, note="No session persisted." if others else _ALONE)
    from scipy.stats import poisson

    test = PoissonTest(observed=observed, p_like_volume=_like_volume(sessions, observed))
    if _events(others):
        test.expected = len(own) * _events(others) / len(others)
        test.p = float(poisson.sf(observed - 1, test.expected))
    else:
        test.note = "No session of another model persisted."
    return test


def _like_volume(sessions: Sequence[StudiedSession], observed: int) -> float:
    """The exact test of two Poisson rates, by strata: given a stratum's events, each side's are binomial."""
    from scipy.stats import binom

    strata = defaultdict(list)
    for session in sessions:
        strata[int(_STRATA_A_DOUBLING * log2(session.operations))].append(session)
    chances: _Array = np.ones(1)
    for stratum in strata.values():
        if events := _events(stratum):
            part = sum(session.own for session in stratum) / len(stratum)
            chances = np.convolve(chances, binom.pmf(range(events + 1), events, part))
    return min(1.0, float(chances[observed:].sum()))


def odds_ratio(sessions: Sequence[StudiedSession], by_version: bool) -> Regression:
    """Fit persistence on the model and the logarithm of file operations, and on the version if asked."""
    if obstacle := _obstacle(sessions):
        return Regression(note=obstacle)
    if by_version:
        if not _share_a_version(sessions):
            return Regression(note="It shares no client version with another model: the two are confounded.")
        sessions = _in_telling_versions(sessions)
        if not _share_a_version(sessions) or _obstacle(sessions):
            return Regression(note="Too few sessions persisted in the client versions that it shares.")
    design = _design(sessions, by_version)
    outcome = np.array([session.persisted for session in sessions], dtype=float)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return Regression(note="The number of file operations gives the model away: the two are confounded.")
    if _separated(design, outcome):
        return Regression(note="The sessions that persisted separate from the rest, so no fit is finite.")
    if not (estimate := _fit(design, outcome)):
        return Regression(note=f"The interval would span more than a factor of {_WIDEST:,}.")
    return Regression(estimate=estimate, note=_caution(sessions))


def _sides(sessions: Sequence[StudiedSession]) -> tuple[list[StudiedSession], list[StudiedSession]]:
    return [s for s in sessions if s.own], [s for s in sessions if not s.own]


def _events(sessions: Sequence[StudiedSession]) -> int:
    return sum(session.persisted for session in sessions)


def _obstacle(sessions: Sequence[StudiedSession]) -> str:
    own, others = _sides(sessions)
    if not others:
        return _ALONE
    if not (events := _events(sessions)):
        return "No session persisted."
    if events < FEWEST_EVENTS:
        return f"Too few sessions persisted: {events} in all, and a fit needs {FEWEST_EVENTS}."
    for side, whose in ((own, "this model"), (others, "another model")):
        if _events(side) in (0, len(side)):
            return f"{'Every' if _events(side) else 'No'} session of {whose} persisted."
    return ""


def _caution(sessions: Sequence[StudiedSession]) -> str:
    sides = _sides(sessions)
    own, others = ([session.operations for session in side] for side in sides)
    if min(own) > max(others) or min(others) > max(own):
        return "No other model has sessions of like volume, so the odds ratio is an extrapolation."
    if min(map(_events, sides)) < _ROUGH:
        counts = " against ".join(str(_events(side)) for side in sides)
        return f"The odds ratio is rough: it rests on few sessions that persisted, {counts}."
    return ""


def _share_a_version(sessions: Sequence[StudiedSession]) -> bool:
    own, others = ({session.version for session in side} for side in _sides(sessions))
    return bool(own & others)


def _in_telling_versions(sessions: Sequence[StudiedSession]) -> list[StudiedSession]:
    """A version in which all sessions or none persisted has an infinite term, and moves no other term."""
    seen = Counter((session.version, session.persisted) for session in sessions)
    return [session for session in sessions if seen[session.version, not session.persisted]]


def _design(sessions: Sequence[StudiedSession], by_version: bool) -> _Array:
    """The model's column comes first. Each version has an intercept of its own."""
    groups = [session.version * by_version for session in sessions]
    names = sorted(set(groups))
    columns = [[float(session.own) for session in sessions]]
    columns += [[float(group == name) for group in groups] for name in names]
    if len({(group, s.operations) for group, s in zip(groups, sessions, strict=True)}) > len(names):
        columns.append([log(session.operations) for session in sessions])  # Else the intercepts hold it.
    return np.array(columns).T


def _separated(design: _Array, outcome: _Array) -> bool:
    """Whether some direction raises the likelihood for ever. A fit would stop anywhere along it."""
    from scipy.optimize import linprog

    signed = np.unique(design * (2 * outcome - 1)[:, None], axis=0)
    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(signed)), bounds=(-1, 1))
    return bool(best.success and best.fun < -1e-6)


def _fit(design: _Array, outcome: _Array) -> Estimate | None:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    with np.errstate(over="ignore"):
        fit = GLM(outcome, design, family=Binomial()).fit()
    low, high = fit.conf_int()[0]
    if not (fit.converged and high - low < log(_WIDEST)):
        return None
    return Estimate(ratio=exp(fit.params[0]), low=exp(low), high=exp(high), p=fit.pvalues[0])
