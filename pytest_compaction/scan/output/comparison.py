"""The study in words and cells, for the terminal and the page alike."""

from collections.abc import Callable

from pytest_compaction.base.numbers import counted
from pytest_compaction.reports.report_json import Share
from pytest_compaction.reports.tables import plain
from pytest_compaction.scan.results import Scan
from pytest_compaction.scan.study.figures import Bin, Measures, ModelStudy, PoissonTest, Regression, Study

_NONE = "n/a"
_ALPHA = 0.05


def preamble(scan: Scan, study: Study) -> list[str]:
    if not study.models:
        return ["No session has a file operation, so there is nothing to study."]
    lines = [
        "Shares of sessions, with 95% intervals. Each model is held against all the others together.",
        "Loose: any later use of a missing path, often harmless. Strict: a retry that gets the same error.",
    ]
    if scan.excluded:
        lines.append(f"--exclude left out {counted(len(scan.excluded), 'file')}.")
    if len(study.models) > 1:
        lines.append("Models get different tasks, so a difference is a reason to run trials, and no proof.")
    return lines


def verdict(model: ModelStudy) -> tuple[str, str]:
    """A tone for the page, and a sentence. No test that ignores volume has a say in it."""
    found, adjusted = model.strict.odds.estimate, model.strict.odds_with_version.estimate
    if not found:
        sentence = f"No odds ratio for strict persistence. {model.strict.odds.note}"
        if (p := model.strict.poisson.p_like_volume) is not None and p < _ALPHA:
            return "inconclusive", f"{sentence} The Poisson test at like volume finds an excess, {_p(p)}."
        return "none", sentence
    if found.low <= 1 <= found.high:
        return "none", "At like volume, no difference from the other models shows in strict persistence."
    more = found.ratio > 1
    sentence = f"At like volume, strict persistence is {'more' if more else 'less'} common than in the others"
    if not adjusted or not (adjusted.low > 1 if more else adjusted.high < 1):
        return "inconclusive", f"{sentence}, but the client version could explain that."
    return "fail" if more else "pass", f"{sentence}, also with client version allowed for."


def share(cell: Share) -> str:
    return _NONE if cell.rate is None else plain(cell)


def volume(bin: Bin) -> str:
    return f"{bin.least} to {bin.most}" if bin.most else f"{bin.least} or more"


def odds(regression: Regression) -> str:
    if not (found := regression.estimate):
        return _NONE
    return f"{_figure(found.ratio)} ({_figure(found.low)} to {_figure(found.high)})"


def _figure(value: float) -> str:
    """Enough digits to show on which side of 1 an interval ends."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2f}" if 0.1 <= value < 2 else f"{value:.2g}"


def _p(value: float | None) -> str:
    return _NONE if value is None else "p < 1e-15" if value < 1e-15 else f"p = {value:.2g}"


def _poisson(test: PoissonTest) -> str:
    if test.expected is None:
        return _NONE
    return f"{test.observed:,} against {_figure(test.expected)} expected, {_p(test.p)}"


def rows(model: ModelStudy) -> list[list[str]]:
    """A label, the loose figure and the strict one. A row with no figure is left out."""

    def row(label: str, cell: Callable[[Measures], str]) -> list[str]:
        return [label, cell(model.loose), cell(model.strict)]

    table = [
        row("not-exist", lambda m: share(m.not_exist)),
        row("persist", lambda m: share(m.persist)),
        row("storm", lambda m: share(m.storm)),
        row("persist given not-exist", lambda m: share(m.persist_given_not_exist)),
        *(
            [f"persist, {volume(loose)} operations", share(loose.persist), share(strict.persist)]
            for loose, strict in zip(model.loose.bins, model.strict.bins, strict=True)
        ),
        row("Poisson test, ignoring volume", lambda m: _poisson(m.poisson)),
        row("Poisson test, at like volume", lambda m: _p(m.poisson.p_like_volume)),
        row("odds ratio, at like volume", lambda m: odds(m.odds)),
        row("odds ratio, with client version", lambda m: odds(m.odds_with_version)),
    ]
    return [cells for cells in table if cells[1:] != [_NONE, _NONE]]


def notes(model: ModelStudy) -> list[str]:
    """Why a figure is missing or weak, where the verdict has not said so."""
    lines = []
    for name, measures in (("Loose", model.loose), ("Strict", model.strict)):
        said = {"", "" if model.strict.odds.estimate else model.strict.odds.note}
        for label, note in (
            (name, measures.odds.note),
            (name, measures.poisson.note),
            (f"{name}, with client version", measures.odds_with_version.note),
        ):
            if note not in said:
                said.add(note)
                lines.append(f"{label}: {note}")
    return lines
