"""What the study gives. A figure that the sessions cannot support is None, and its note says why."""

from pydantic import BaseModel

from pytest_compaction.reports.report_json import Share


class Bin(BaseModel):
    """The sessions with so many file operations."""

    least: int
    most: int | None
    persist: Share


class PoissonTest(BaseModel):
    """One-sided: does the model persist in more sessions than the others?"""

    observed: int
    expected: float | None = None
    """At the other models' rate for a session."""
    p: float | None = None
    """It ignores volume, and takes the other models' rate as exact."""
    p_like_volume: float | None = None
    """It does neither."""
    note: str = ""


class Estimate(BaseModel):
    """An odds ratio with its 95% Wald interval, and the two-sided p."""

    ratio: float
    low: float
    high: float
    p: float


class Regression(BaseModel):
    """The result of one logistic regression."""

    estimate: Estimate | None = None
    note: str = ""
    """Why there is no estimate, or why to be wary of it."""


class Measures(BaseModel):
    """Shares of sessions under one definition, and the tests of `persist`."""

    not_exist: Share
    persist: Share
    storm: Share
    persist_given_not_exist: Share
    bins: list[Bin]
    poisson: PoissonTest
    odds: Regression
    odds_with_version: Regression


class ModelStudy(BaseModel):
    """The study's figures for one model."""

    model: str
    sessions: int
    file_operations: int
    loose: Measures
    strict: Measures


class Study(BaseModel):
    """The dead-path study of all models in a scan."""

    models: list[ModelStudy]
    """The one with the most sessions comes first."""
