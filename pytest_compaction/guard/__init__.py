"""Puts the hook-based mitigations into a project's Claude Code settings, and takes them out again."""
