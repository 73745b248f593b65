"""Agents that a scenario can run against."""
