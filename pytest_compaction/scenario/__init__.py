"""Scenario files: their format, how they are found and loaded, and how a seed makes one concrete."""
