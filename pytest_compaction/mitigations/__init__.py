"""Proposed fixes, run as arms beside the plain one. A mitigation is hooks, instructions or a strategy."""
