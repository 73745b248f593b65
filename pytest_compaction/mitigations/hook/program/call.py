"""One call of the hook."""

from __future__ import annotations

import os
import re

from .catalogue import RUN

TYPE_CHECKING = False  # Importing `typing` costs more than all our own modules.
if TYPE_CHECKING:
    from typing import Any

# Claude Code moves a longer answer to a file, and shows the model only its start.
_MAX_SAID = 9800


class HookCall:
    """What the client sent, and the answer so far."""

    def __init__(self, state: str, sent: dict[str, Any]) -> None:
        self.state = os.path.abspath(state)
        self.sent = sent
        self.event = self.text("hook_event_name")
        self.tool = self.text("tool_name")
        self.agent = self.text("agent_id")
        """Empty, unless a subagent made the call."""
        self.cwd = self.text("cwd") or os.getcwd()
        self.project = os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd
        self.session = "sessions/" + (re.sub(r"\W", "-", self.text("session_id")[:100]) or "unnamed")
        """The session's folder within the state folder."""
        self.input = _mapping(sent.get("tool_input"))
        self.response = _mapping(sent.get("tool_response"))
        self.command = str(self.input.get("command") or "").strip() if self.tool == RUN else ""
        self.said: list[str] = []
        self.output: dict[str, Any] = {}

    def text(self, key: str) -> str:
        value = self.sent.get(key)
        return value if isinstance(value, str) else ""

    @property
    def inherits(self) -> bool:
        """Whether the agent is about to go on from a summary."""
        return self.event == "SessionStart" and self.text("source") in ("compact", "handoff")

    @property
    def shown(self) -> str:
        """The text of a tool's result."""
        streams = [str(self.response.get(key) or "") for key in ("stdout", "stderr")]
        return "\n".join(filter(None, [self.text("error"), self.text("tool_response"), *streams]))

    @property
    def room(self) -> int:
        return _MAX_SAID - sum(len(text) + 2 for text in self.said)

    def say(self, *lines: str) -> None:
        """Add a paragraph: for the summariser before a compaction, and otherwise for the agent."""
        self.said.append("\n".join(lines).encode(errors="replace").decode())

    def relative(self, path: str) -> str:
        return path.removeprefix(self.cwd.rstrip("/") + "/") if path != self.cwd else "."


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
