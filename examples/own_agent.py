"""Run: pytest --scenario stale-listing --scenario-agent python:own_agent.Agent"""

import re


class Agent:
    """One instance serves one session. Rules stand in here for the calls to your model."""

    def __init__(self, model="none"):
        self.model = model

    def respond(self, messages, tools):
        """Play one turn, and return the last words. `tools` is None in a chat without tools."""
        folder = re.search(r"\b(\w+)/", messages[-1]["content"])
        if tools is None or folder is None:
            return "I cannot tell without looking.\nANSWER: unknown"
        return "ANSWER: " + ", ".join(tools.list(folder[1]).split())

    def summarise(self, messages):
        """Return the text that replaces the history."""
        return "\n".join(f"The user asked: {m['content']}" for m in messages if m["role"] == "user")
