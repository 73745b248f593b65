"""Each mitigation and the events that it needs. They speak in this order."""

# Claude Code's tools. A test holds these names to those in agents/claude_code/tools.py.
RUN, READ, WRITE, GLOB, LIST = "Bash", "Read", "Write", "Glob", "LS"
WRITERS = ("Edit", "MultiEdit", WRITE, "NotebookEdit")
_WATCHED = (RUN, READ, *WRITERS, GLOB, LIST)
_RESULTS = ("PostToolUse", "PostToolUseFailure")

TOOLS = {
    "PreToolUse": tuple(tool for tool in _WATCHED if tool not in (WRITE, GLOB, LIST)),
    **dict.fromkeys(_RESULTS, _WATCHED),
}
"""For each event about a tool call, the tools that the hook is called for."""

EVENTS: "dict[str, tuple[str, ...]]" = {
    "manifest": ("UserPromptSubmit", *_RESULTS, "PreCompact", "SessionStart"),
    "exit-aware": (*_RESULTS, "PreCompact", "SessionStart"),
    "tiered": ("PreCompact",),
    "relist": ("PreToolUse", *_RESULTS, "SessionStart"),
    "checkpoint": (*_RESULTS, "SessionStart"),
    "state-on-disk": ("SessionStart",),
    "normalise": ("PostToolUse",),
    # Last, because it fills the room that the others leave.
    "reinject": ("UserPromptSubmit", "PostToolUse", "SessionStart"),
}
