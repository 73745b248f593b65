"""How the parts of a trial write to its record."""

from typing import Protocol

from pytest_compaction.record.events import Event, Exchange


class Log(Protocol):
    """Where an agent and its gateway say what happens. Any thread may call it."""

    def add(self, event: Event) -> None:
        """An agent adds `ToolCall`, `ToolResult`, `Summary` and `Cutoff` events as they happen."""

    def compaction_starts(self) -> None:
        """Call before every compaction, asked for or not, so that the disk is seen as it is then."""

    def exchange(self, exchange: Exchange) -> None:
        """The gateway adds each model call."""

    def transcript(self, name: str, text: str) -> None:
        """Keep the client's own transcript of a session, for a bug report."""

    def version(self, component: str, version: str) -> None:
        """Note the version of the client."""
