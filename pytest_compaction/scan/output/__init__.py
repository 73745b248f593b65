"""A scan's results for people. Each form imports its libraries only when it is asked for."""

from pytest_compaction.scan.output.summary import terminal

__all__ = ["terminal"]
