"""The regression gate: whether a run is worse than a baseline, or fails more often than a limit allows."""

from pytest_compaction.gate.baseline import load, promote
from pytest_compaction.gate.decision import decide

__all__ = ["decide", "load", "promote"]
