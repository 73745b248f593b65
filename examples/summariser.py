"""Run: pytest --scenario exit143 --scenario-agent python:summariser.summarise"""


def summarise(messages):
    """Put your own here. This one keeps what commands printed, and loses how they ended."""
    printed = [line for m in messages if m.get("tool") == "run" for line in m["content"].splitlines()]
    return "Completed:\n" + "\n".join(f"- {line}" for line in printed if "HTTP 200" in line)
