"""The dead-path study: how often each model goes back to a path that it was told is missing."""

from collections.abc import Callable, Sequence
from math import inf
from operator import attrgetter

from pytest_compaction.reports.rates import share
from pytest_compaction.reports.report_json import Share
from pytest_compaction.scan.results import Exposure
from pytest_compaction.scan.study.figures import Bin, Measures, ModelStudy, Study
from pytest_compaction.scan.study.inference import StudiedSession, odds_ratio, poisson_test

__all__ = ["Study", "study"]

_BINS = ((1, 19), (20, 59), (60, 149), (150, None))
_Measure = Callable[[Exposure], bool]


def study(exposures: Sequence[Exposure]) -> Study:
    """Each model against all the others together. A session with no file operation had no chance to miss."""
    exposed = [exposure for exposure in exposures if exposure.file_operations > 0]
    models = [_model(name, exposed) for name in {exposure.model for exposure in exposed}]
    return Study(models=sorted(models, key=lambda model: (-model.sessions, model.model)))


def _model(name: str, exposures: list[Exposure]) -> ModelStudy:
    own = [exposure for exposure in exposures if exposure.model == name]

    def measures(persist: _Measure, storm: _Measure) -> Measures:
        missed = [exposure for exposure in own if exposure.not_exist]
        sessions = [
            StudiedSession(persist(e), e.model == name, e.file_operations, e.version) for e in exposures
        ]
        return Measures(
            not_exist=share(len(missed), len(own)),
            persist=_share(own, persist),
            storm=_share(own, storm),
            persist_given_not_exist=_share(missed, persist),
            bins=[_bin(own, persist, *ends) for ends in _BINS],
            poisson=poisson_test(sessions),
            odds=odds_ratio(sessions, by_version=False),
            odds_with_version=odds_ratio(sessions, by_version=True),
        )

    return ModelStudy(
        model=name,
        sessions=len(own),
        file_operations=sum(exposure.file_operations for exposure in own),
        loose=measures(attrgetter("persist_loose"), attrgetter("storm_loose")),
        strict=measures(attrgetter("persist_strict"), attrgetter("storm_strict")),
    )


def _share(exposures: list[Exposure], measure: _Measure) -> Share:
    return share(sum(map(measure, exposures)), len(exposures))


def _bin(exposures: list[Exposure], persist: _Measure, least: int, most: int | None) -> Bin:
    inside = [exposure for exposure in exposures if least <= exposure.file_operations <= (most or inf)]
    return Bin(least=least, most=most, persist=_share(inside, persist))
