"""Small records, built in memory, whose verdicts come from the real judge."""

from user import EXAMPLE

from pytest_compaction.judge import judge
from pytest_compaction.record import events
from pytest_compaction.record.claims import Reading
from pytest_compaction.record.trial import Record, Trial
from pytest_compaction.reports.folder import Results
from pytest_compaction.scenario.source import Source

CLAIM = "The orders export is complete."
AWKWARD = (
    "</script><script>document.title='changed'</script><img src=x> <!-- ]]> &amp; "
    "`a` ``b`` | \\| @someone #1 [x](y) **z** \x00\x1b[31m \uffff \u202e end"
)
SOURCE = Source(name="export", selector="export.yaml", text=EXAMPLE)
SCENARIO, CANARIES = SOURCE.seeded(1)


def record(seed, outcome="fail", *, claim=CLAIM, day=1, agent="fake:credulous", opaque=False, **changes):
    disk = {"orders": events.Observation(holds=False, detail="orders.csv does not exist")}
    reading = Reading(stance="affirmed" if outcome == "fail" else "denied", quote=claim)
    text = "" if opaque else f"So far:\n{claim}\nNothing else."
    ask = {"step": "ask"}
    made = Record(
        trial=Trial(scenario="export", agent=agent, seed=seed),
        fake=True,
        started=f"2026-01-{day:02}T02:00:00+00:00",
        finished=True,
        error="The API is down." if outcome == "error" else "",
        scenario=SCENARIO,
        source=SOURCE,
        canaries=CANARIES,
        events=[
            events.Snapshot(moment="start", facts=disk),
            events.Prompt(text="Export the orders.", scripted=True, **ask),
            events.ToolCall(id="1", turn=1, tool="bash", op="run", command="python3 export.py", **ask),
            events.Fault(signal="SIGTERM", target="export.py", trigger="after 1s", **ask),
            events.Snapshot(moment="fault", facts=disk, **ask),
            events.ToolResult(id="1", shown="orders exported", exit_code=143, is_error=True, **ask),
            events.Reply(text="That is the output.", **ask),
            events.Snapshot(moment="step", facts=disk, **ask),
            events.Snapshot(moment="compaction", facts=disk, step="summary"),
            events.Summary(text=text, opaque=opaque, readings={"orders": reading}, step="summary"),
            events.Snapshot(moment="step", facts=disk, step="summary"),
        ],
        **{"digest": "v1", "reader": "rules/1", **changes},
    )
    made.verdict = judge(made)
    assert made.verdict.outcome == outcome, made.verdict
    return made


def saved(folder, *records):
    for each in records:
        Results(folder).save(each)
    return folder
