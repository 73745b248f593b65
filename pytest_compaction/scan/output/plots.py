"""Where the marks of the page's plots go. A place is a percentage of the plot's width."""

from math import ceil, log10
from typing import NamedTuple

from pytest_compaction.base.numbers import percent
from pytest_compaction.reports.report_json import Share
from pytest_compaction.scan.output import comparison
from pytest_compaction.scan.study.figures import Regression, Study

_TOPS = (0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 1)


class PlotRow(NamedTuple):
    label: str
    figure: str
    tone: str
    places: tuple[float, ...]
    """The low end, the estimate and the high end. Empty where there is no estimate."""


class Plot(NamedTuple):
    """One figure of the page."""

    title: str
    note: str
    ticks: list[str]
    """At the left end, the middle and the right end."""
    groups: dict[str, list[PlotRow]]


def plots(study: Study) -> list[Plot]:
    if not study.models:
        return []
    overall = {
        m.model: [
            ("not-exist", m.strict.not_exist, "none"),
            ("persist, loose", m.loose.persist, "loose"),
            ("persist, strict", m.strict.persist, "strict"),
        ]
        for m in study.models
    }
    binned = {
        m.model: [(comparison.volume(b), b.persist, "strict") for b in m.strict.bins if b.persist.total]
        for m in study.models
    }
    drawn = [
        _shares("Sessions that met a missing path", "And those that went back to it.", overall),
        _shares("Strict persistence by volume", "Sessions by their number of file operations.", binned),
    ]
    return drawn + _odds(study)


def _shares(title: str, note: str, groups: dict[str, list[tuple[str, Share, str]]]) -> Plot:
    # The interval of a handful of sessions would squeeze all the others, so it may run off the scale.
    shares = [share for group in groups.values() for _, share, _ in group]
    reach = max(share.high if share.total >= 20 else share.rate or 0 for share in shares)
    top = next(top for top in _TOPS if top >= reach) if reach else 1

    def mark(label: str, share: Share, tone: str) -> PlotRow:
        places = tuple(100 * value / top for value in (share.low, share.rate or 0, share.high))
        return PlotRow(label, comparison.share(share), tone, places)

    ticks = [percent(top * part) for part in (0, 0.5, 1)]
    return Plot(title, note, ticks, {name: [mark(*row) for row in group] for name, group in groups.items()})


def _odds(study: Study) -> list[Plot]:
    fits = {m.model: (m.strict.odds, m.strict.odds_with_version) for m in study.models}
    estimates = [fit.estimate for pair in fits.values() for fit in pair if fit.estimate]
    if not estimates:
        return []
    decades = max(ceil(abs(log10(end))) for found in estimates for end in (found.low, found.high))

    def mark(label: str, fit: Regression) -> PlotRow:
        values = (found.low, found.ratio, found.high) if (found := fit.estimate) else ()
        places = tuple(50 + 50 * log10(value) / decades for value in values)
        return PlotRow(label, comparison.odds(fit), "strict", places)

    groups = {
        name: [mark("at like volume", plain), mark("with client version", adjusted)]
        for name, (plain, adjusted) in fits.items()
    }
    note = "A band that crosses 1 shows no difference."
    ticks = [f"1/{10**decades:,}", "1", f"{10**decades:,}"]
    return [Plot("Odds ratio of strict persistence", note, ticks, groups)]
