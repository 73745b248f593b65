"""Each mitigation and the events that it needs. They speak in this order."""

_RESULTS = ("PostToolUse", "PostToolUseFailure")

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
