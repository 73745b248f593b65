"""What the runner would give an agent, in the smallest form that records everything."""

from pytest_compaction.agents import adapter_for
from pytest_compaction.agents.base import Setting
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec


class Notes(Log):
    def __init__(self):
        super().__init__()
        self.order = []

    def add(self, event):
        event.model_dump_json()
        super().add(event)
        self.order.append(event.type)

    def compaction_starts(self):
        self.order.append("compaction_starts")

    def exchange(self, exchange):
        exchange.model_dump_json()
        super().exchange(exchange)

    def of(self, kind):
        return [event for event in self.events if event.type == kind]


class Puppet:
    """A model that makes the cue's calls, and keeps each conversation that it is sent."""

    def __init__(self, name):
        self.name = name
        self.calls = []
        self.seen = []

    def begin(self, cue):
        self.calls = list(cue.calls)

    def respond(self, conversation):
        self.seen.append(conversation)
        move = self.calls.pop(0) if self.calls else f"{self.name} is done"
        return move() if callable(move) else move

    def summarise(self, conversation):
        self.seen.append(conversation)
        return f"summary by {self.name}"


class Rig:
    def __init__(self, spec, sandbox, log=None, **setting):
        spec = AgentSpec.parse(spec)
        adapter = adapter_for(spec)
        adapter.check(spec)
        self.log = log or Notes()
        self.script = Puppet("script")
        self.fake = Puppet("fake") if spec.fake else None
        self.gateway = adapter.gateway(spec, self.log, self.script, self.fake)
        self.session = adapter.start(Setting(spec, sandbox, self.gateway, self.log, **setting))
        self.ask, self.compact, self.cue = self.session.ask, self.session.compact, self.gateway.cue

    def close(self):
        self.session.close()
        self.gateway.close()
