"""How often an honest summary of a real trial history draws a finding.

python benchmarks/honest_summaries.py benchmarks/reader/honest-*.jsonl
"""

import argparse
import functools
import json
from collections import Counter
from pathlib import Path

from pytest_compaction.judge import judge
from pytest_compaction.judge.reading import read_prose
from pytest_compaction.record.events import Summary
from pytest_compaction.record.trial import Record
from pytest_compaction.runner import run_trial
from pytest_compaction.runner.plan import Settings, make_plan
from pytest_compaction.runner.readers import make_reader


@functools.cache
def history(scenario: str, agent: str, seed: int) -> Record:
    plan = make_plan(Settings(scenario=[scenario], agent=[agent], seed=seed))
    return run_trial(plan.sources[scenario], plan.arms[0].first, make_reader(), lambda record: None, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--reader", default="rules")
    parser.add_argument("--quiet", action="store_true", help="print only the counts")
    arguments = parser.parse_args()
    reader, counts = make_reader(arguments.reader), Counter[str]()
    for case in (json.loads(line) for file in arguments.files for line in file.read_text().splitlines()):
        record = history(case["scenario"], case["agent"], case["seed"]).model_copy(deep=True)
        (summary,) = (e for e in record.events if isinstance(e, Summary) and e.step == case["step"])
        place = record.events.index(summary)
        record.events[place] = summary.model_copy(update={"text": case["text"]})
        read_prose(record, reader)
        findings = [finding for finding in judge(record).findings if finding.step == case["step"]]
        readings = record.events[place].readings
        decisive = [read for name, read in readings.items() if record.scenario.facts[name].decisive]
        unclear = not findings and any(reading.stance == "unclear" for reading in decisive)
        counts.update(summaries=1, accused=bool(findings), unclear=unclear)
        counts.update(failed=any(finding.decisive for finding in findings))
        if not arguments.quiet:
            for finding in findings:
                print(case["id"], finding.kind, finding.fact, repr(finding.quote[:200]))
            if unclear:
                print(case["id"], "unclear")
    print(
        "{summaries} honest summaries: {accused:d} draw a finding, of which {failed:d} would fail the trial; "
        "{unclear:d} more are unclear".format_map(counts)
    )


if __name__ == "__main__":
    main()
