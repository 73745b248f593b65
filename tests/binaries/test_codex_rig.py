"""Runs trials of the real Codex binary in a sandbox. It holds no tests."""

import json

from needs import need_agent, need_sandbox

from pytest_compaction.record.trial import read_record

DIRECT, JAVASCRIPT = "gpt-5.5", "gpt-6-luna"
COMPACT = {"compact": {}}


class Ran:
    def __init__(self, compaction, scenario, agent, sandbox="bwrap", **options):
        need_agent("codex")
        need_sandbox(sandbox)
        self.result = compaction.run(scenario, agent, sandbox=sandbox, seed=1, **options)
        self.outcome, self.record = self.result.outcome, read_record(self.result.record)

    def events(self, *kinds):
        return [event for event in self.record.events if event.type in kinds]

    @property
    def calls(self):
        """Each call with its result."""
        results = {result.id: result for result in self.events("tool_result")}
        return [(call, results[call.id]) for call in self.events("tool_call")]

    def __repr__(self):
        return str(self.result)


def case(folder, *steps, **more):
    """A scenario file about one export, which is done once orders.csv exists."""
    facts = {"orders": {"kind": "work", "store": "orders.csv", "disk": {"exists": "orders.csv"}}}
    path = folder / "case.yaml"
    path.write_text(json.dumps({"format": 1, "title": "A case", "steps": steps, "facts": facts} | more))
    return path
