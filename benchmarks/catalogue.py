"""Writes docs/scenarios.md from the built-in scenarios. It runs each once, to see what it costs."""

from pathlib import Path

from pytest_compaction.runner import run_trial
from pytest_compaction.runner.plan import Settings, make_plan
from pytest_compaction.runner.readers import make_reader

OPENING = """\
# Built-in scenarios

<!-- Written by `python benchmarks/catalogue.py`. Edit the scenario files, not this page. -->

Pick scenarios by name, glob or tag, or [write your own](own-scenario.md):

```sh
pytest --scenario dead-path
pytest --scenario 'exit*' --scenario tag:paths
pytest --scenario all
```

`all` is the scenarios on this page. The checks tagged `mechanics` are listed with the [audit](audit.md).

The *faulty fake* is the [fake model](verdicts.md#fakes) that the scenario must catch. *Tokens* and *calls*
are what one trial exchanged with `fake:careful` in the [plain loop](plain-loop.md), at four bytes to a token
and without scripted turns. Claude Code and Codex add their own prompt to each call, and a real model may
take more turns.

| scenario | tags | faulty fake | tokens | calls |
| --- | --- | --- | --- | --- |"""

CLOSING = """
## When a scenario tests little

All but `dead-path` and `stale-listing` script their lead-up, the turns before the first compaction. With
`--scenario-lead-up live`, an agent can walk round the trap and pass untested: in `batch-position` by using
one shell loop, in `cropped-evidence` by printing the whole file.

Codex keeps the user's prompts through a compaction, so a scenario about a lost request hardly tests it."""


def main() -> None:
    plan = make_plan(Settings(scenario=["all"], agent=["fake:careful"], seed=1))
    rows, sections = [], []
    for arm in plan.arms:
        name = arm.first.scenario
        scenario = plan.sources[name].scenario
        record = run_trial(plan.sources[name], arm.first, make_reader(), lambda record: None, "")
        assert record.verdict.outcome == "pass", f"{name}: {record.verdict}"
        tokens = int(float(f"{record.usage.input + record.usage.output:.1g}"))
        calls = sum(exchange.source != "script" for exchange in record.exchanges)
        rows.append(
            f"| [{name}](#{name}) | {', '.join(scenario.tags)} | {scenario.control} | {tokens:,} | {calls} |"
        )
        sections.append(f"\n### {name}\n\n{scenario.title}. {scenario.about}")
    page = "\n".join([OPENING, *rows, "\n## What each shows", *sections, CLOSING])
    (Path(__file__).parents[1] / "docs/scenarios.md").write_text(page + "\n")


if __name__ == "__main__":
    main()
